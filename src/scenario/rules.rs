//! Reads `scenarios.yaml`, and lists all that is wrong with it short of running it.

use serde_json::Value;

use super::{
    expectation::unclear_test,
    format::{Scenario, ScenariosFile, ToolCall, names, reference},
};
use crate::{
    account::{Account, Collection},
    diagnostic::{Complaint, Diagnostics, SourceFile},
    fixture::{structure::unique, values},
    reactive_resume::{calls::creates, references::REFERENCES},
    sandbox::Sandbox,
    yaml,
};

pub(crate) fn check(file: &SourceFile, account: &Account) -> Result<Vec<Scenario>, Diagnostics> {
    let (parsed, mut problems) = yaml::read::<ScenariosFile>(file);
    let scenarios = parsed.map(|parsed| parsed.scenarios).unwrap_or_default();
    if scenarios.is_empty() && problems.count() == 0 {
        problems.add(
            "scenarios",
            Complaint::new(
                "there are no scenarios",
                "list at least one, or delete the file",
            ),
        );
    }
    unique(
        &mut problems,
        "scenarios",
        "id",
        scenarios.iter().map(|it| Some(&it.id)),
        "give each scenario its own id",
    );
    problems.check_each_text(values::unprintable);
    problems.check_each_text(values::real_address);
    let sandbox = Sandbox::default();
    let known = Known {
        tools: sandbox.tools().iter().map(|tool| &*tool.name).collect(),
        records: [
            Collection::Resumes,
            Collection::Letters,
            Collection::Applications,
        ]
        .iter()
        .flat_map(|list| list.nodes(account))
        .map(|record| record.to_string())
        .chain(["Trash".into()])
        .collect(),
    };
    for (index, scenario) in scenarios.iter().enumerate() {
        for (place, complaint) in known.faults(scenario) {
            problems.add(&format!("scenarios.{index}.{place}"), complaint);
        }
    }
    if problems.count() == 0 {
        Ok(scenarios)
    } else {
        Err(Diagnostics(problems.into_diagnostics()))
    }
}

struct Known<'a> {
    tools: Vec<&'a str>,
    records: Vec<String>,
}

impl Known<'_> {
    fn faults(&self, scenario: &Scenario) -> Vec<(String, Complaint)> {
        let mut faults = Vec::new();
        let mut note = |place: String, complaint: Option<Complaint>| {
            faults.extend(complaint.map(|complaint| (place, complaint)))
        };
        let checks_nothing = scenario.expect.is_empty()
            && scenario.must_call.is_empty()
            && scenario.must_see.iter().all(String::is_empty);
        note(
            "id".into(),
            checks_nothing.then(|| {
                Complaint::new(
                    "this scenario checks nothing, so a model that does nothing would pass",
                    "add `expect`; or, if nothing should change, `must_see` or `must_call`",
                )
            }),
        );
        note(
            "solution".into(),
            scenario.solution.is_empty().then(|| {
                Complaint::new(
                    "there is no solution",
                    "list the calls that a careful model would make",
                )
            }),
        );
        for (field, limit) in [("turns", scenario.turns), ("seconds", scenario.seconds)] {
            note(
                field.into(),
                (limit == Some(0)).then(|| {
                    Complaint::new("this must be at least 1", "raise it, or leave it out")
                }),
            );
        }
        for (list, calls) in [
            ("setup", &scenario.setup),
            ("midway", &scenario.midway),
            ("must_call", &scenario.must_call),
            ("solution", &scenario.solution),
        ] {
            for (index, call) in calls.iter().enumerate() {
                note(
                    format!("{list}.{index}.tool"),
                    self.unknown_tool(&call.tool),
                );
                for (key, (kind, name)) in call
                    .with
                    .iter()
                    .filter_map(|(key, value)| Some((key, reference(value)?)))
                {
                    let record = if kind == "version" {
                        name.split(" / ").next().unwrap_or(name)
                    } else {
                        name
                    };
                    let unknown_kind = (!REFERENCES.contains(&kind))
                        .then(|| Complaint::unknown("kind of reference", kind, REFERENCES));
                    note(
                        format!("{list}.{index}.with.{key}"),
                        unknown_kind.or_else(|| self.unknown_record(record, scenario)),
                    );
                }
            }
        }
        for (index, _) in scenario
            .midway
            .iter()
            .enumerate()
            .filter(|(_, call)| creates(&call.tool))
        {
            note(
                format!("midway.{index}.tool"),
                Some(Complaint::new(
                    "`midway` can only edit records that exist",
                    "create the record in `setup`",
                )),
            );
        }
        for (index, tool) in scenario.never_call.iter().enumerate() {
            note(format!("never_call.{index}"), self.unknown_tool(tool));
        }
        for (index, expectation) in scenario.expect.iter().enumerate() {
            note(
                format!("expect.{index}.record"),
                self.unknown_record(&expectation.record, scenario),
            );
            note(format!("expect.{index}"), unclear_test(expectation));
            let is_ambiguous = self
                .records
                .iter()
                .filter(|label| names(&expectation.record, label))
                .count()
                > 1;
            note(
                format!("expect.{index}.record"),
                is_ambiguous.then(|| {
                    Complaint::new(
                        "this names several records",
                        "write an application as `COMPANY / ROLE`, and give documents different names",
                    )
                }),
            );
        }
        if let Some(judging) = &scenario.judge {
            note(
                "judge".into(),
                judging.facts.is_empty().then(|| {
                    Complaint::new(
                        "the judge is given no facts",
                        "name the records that the reply is about under `facts`",
                    )
                }),
            );
            judging
                .facts
                .iter()
                .enumerate()
                .for_each(|(index, record)| {
                    note(
                        format!("judge.facts.{index}"),
                        self.unknown_record(record, scenario),
                    )
                });
        }
        faults
    }

    fn unknown_tool(&self, tool: &str) -> Option<Complaint> {
        (!self.tools.contains(&tool))
            .then(|| Complaint::unknown("tool", tool, self.tools.iter().copied()))
    }

    /// A record may also be one that the scenario's own calls create or rename.
    fn unknown_record(&self, name: &str, scenario: &Scenario) -> Option<Complaint> {
        let introduces = |call: &ToolCall| {
            ["name", "company"]
                .iter()
                .filter_map(|key| call.with.get(*key).and_then(Value::as_str))
                .any(|made| names(made, name))
        };
        let exists = self.records.iter().any(|label| names(name, label))
            || scenario
                .setup
                .iter()
                .chain(&scenario.solution)
                .any(introduces);
        (!exists).then(|| {
            let Complaint { message, help } = Complaint::unknown(
                "record",
                name,
                self.records
                    .iter()
                    .map(|label| label.split(" / ").next().unwrap_or(label)),
            );
            Complaint::new(
                message,
                format!("{help} (a suite needs no scenarios; you can also delete this file)"),
            )
        })
    }
}
