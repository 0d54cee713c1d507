//! Reads `scenarios.yaml`, and lists all that is wrong with it short of running it.

use super::{
    expectation::Expectation,
    format::{Scenario, ScenariosFile, ToolCall, names, reference},
    format_1,
};
use crate::{
    diagnostic::{Complaint, Diagnostics, SourceFile},
    fixture::{structure::unique, values},
    world::Semantics,
    yaml::{self, Problems},
};

/// `labels` are those of the records that every scenario starts with.
pub(crate) fn check(
    file: &SourceFile,
    semantics: &dyn Semantics,
    labels: &[String],
) -> Result<Vec<Scenario>, Diagnostics> {
    let (parsed, mut problems) = yaml::read::<ScenariosFile>(file);
    let format = parsed.as_ref().map(|parsed| parsed.format);
    let mut scenarios = parsed.map(|parsed| parsed.scenarios).unwrap_or_default();
    if scenarios.is_empty() && problems.count() == 0 {
        problems.add(
            "scenarios",
            Complaint::new(
                "there are no scenarios",
                "list at least one, or delete the file",
            ),
        );
    }
    let ids = scenarios.iter().map(|scenario| Some(&scenario.id));
    unique(
        &mut problems,
        "scenarios",
        "id",
        ids,
        "give each scenario its own id",
    );
    problems.check_each_text(values::unprintable);
    problems.check_each_text(values::real_address);

    let tools = semantics.tool_names();
    for (index, scenario) in scenarios.iter_mut().enumerate() {
        let checker = Checker {
            scenario,
            semantics,
            tools: &tools,
            labels,
            place: format!("scenarios.{index}"),
        };
        checker.check_basics(&mut problems);
        checker.check_calls(&mut problems);
        checker.check_judge(&mut problems);
        scenario.expected = checker.check_expectations(&mut problems);
        if format == Some(1) {
            format_1::migrate(scenario, semantics);
        }
    }
    if problems.count() == 0 {
        Ok(scenarios)
    } else {
        Err(Diagnostics(problems.into_diagnostics()))
    }
}

/// Checks one scenario.
struct Checker<'a> {
    scenario: &'a Scenario,
    semantics: &'a dyn Semantics,
    tools: &'a [&'a str],
    labels: &'a [String],
    /// Where the scenario stands in its file.
    place: String,
}

impl Checker<'_> {
    fn check_basics(&self, problems: &mut Problems) {
        let Self {
            scenario, place, ..
        } = self;
        if scenario.expect.is_empty()
            && scenario.must_call.is_empty()
            && scenario.must_see.iter().all(String::is_empty)
        {
            let complaint = Complaint::new(
                "this scenario checks nothing, so a model that does nothing would pass",
                "add `expect`; or, if nothing should change, `must_see` or `must_call`",
            );
            problems.add(&format!("{place}.id"), complaint);
        }
        if scenario.solution.is_empty() {
            let complaint = Complaint::new(
                "there is no solution",
                "list the calls that a careful model would make",
            );
            problems.add(&format!("{place}.solution"), complaint);
        }
        for (key, limit) in [("turns", scenario.turns), ("seconds", scenario.seconds)] {
            if limit == Some(0) {
                let complaint =
                    Complaint::new("this must be at least 1", "raise it, or leave it out");
                problems.add(&format!("{place}.{key}"), complaint);
            }
        }
    }

    fn check_calls(&self, problems: &mut Problems) {
        let Self {
            scenario, place, ..
        } = self;
        for (key, calls) in [
            ("setup", &scenario.setup),
            ("midway", &scenario.midway),
            ("must_call", &scenario.must_call),
            ("solution", &scenario.solution),
        ] {
            for (index, call) in calls.iter().enumerate() {
                self.check_call(problems, &format!("{place}.{key}.{index}"), call);
            }
        }
        // A record made midway would have another id in each attempt than in the baseline.
        for (index, call) in scenario.midway.iter().enumerate() {
            if self.semantics.creates(&call.tool) {
                let complaint = Complaint::new(
                    "`midway` can only edit records that exist",
                    "create the record in `setup`",
                );
                problems.add(&format!("{place}.midway.{index}.tool"), complaint);
            }
        }
        for (index, tool) in scenario.never_call.iter().enumerate() {
            self.check_tool(problems, &format!("{place}.never_call.{index}"), tool);
        }
    }

    fn check_call(&self, problems: &mut Problems, place: &str, call: &ToolCall) {
        self.check_tool(problems, &format!("{place}.tool"), &call.tool);
        for (key, value) in &call.with {
            let Some((kind, name)) = reference(value) else {
                continue;
            };
            let place = format!("{place}.with.{key}");
            let kinds = self.semantics.reference_kinds();
            if kinds.contains(&kind) {
                self.check_record(
                    problems,
                    &place,
                    self.semantics.referenced_record(kind, name),
                );
            } else {
                problems.add(&place, Complaint::unknown("kind of reference", kind, kinds));
            }
        }
    }

    /// Gives what they mean.
    fn check_expectations(&self, problems: &mut Problems) -> Vec<Expectation> {
        let mut expected = Vec::new();
        for (index, expectation) in self.scenario.expect.iter().enumerate() {
            let place = format!("{}.expect.{index}", self.place);
            let record_place = format!("{place}.record");
            self.check_record(problems, &record_place, &expectation.record);
            match Expectation::new(expectation, self.semantics) {
                Ok(meaning) => expected.push(meaning),
                Err(complaint) => problems.add(&place, complaint),
            }
            let named = self
                .labels
                .iter()
                .filter(|label| names(&expectation.record, label));
            if named.count() > 1 {
                let help = self.semantics.wording().how_to_name_one_record;
                problems.add(
                    &record_place,
                    Complaint::new("this names several records", help),
                );
            }
        }
        expected
    }

    fn check_judge(&self, problems: &mut Problems) {
        let Some(judging) = &self.scenario.judge else {
            return;
        };
        let place = format!("{}.judge", self.place);
        if judging.facts.is_empty() {
            let complaint = Complaint::new(
                "the judge is given no facts",
                "name the records that the reply is about under `facts`",
            );
            problems.add(&place, complaint);
        }
        for (index, record) in judging.facts.iter().enumerate() {
            self.check_record(problems, &format!("{place}.facts.{index}"), record);
        }
    }

    fn check_tool(&self, problems: &mut Problems, place: &str, tool: &str) {
        if !self.tools.contains(&tool) {
            problems.add(
                place,
                Complaint::unknown("tool", tool, self.tools.iter().copied()),
            );
        }
    }

    fn check_record(&self, problems: &mut Problems, place: &str, name: &str) {
        if self.labels.iter().any(|label| names(name, label)) || self.introduces(name) {
            return;
        }
        let short_names = self
            .labels
            .iter()
            .map(|label| label.split(" / ").next().unwrap_or(label));
        let mut complaint = Complaint::unknown("record", name, short_names);
        // The usual cause is an edited account beside the scenarios that `init` wrote.
        complaint.help += " (a suite needs no scenarios; you can also delete this file)";
        problems.add(place, complaint);
    }

    /// Whether the scenario's own calls create a record of that name, or rename one to it.
    fn introduces(&self, name: &str) -> bool {
        let calls = self.scenario.setup.iter().chain(&self.scenario.solution);
        calls
            .flat_map(|call| self.semantics.names_given(&call.with))
            .any(|given| names(given, name))
    }
}
