//! `seed` without `--seed`: what seeding would take, on each version.

use serde_json::json;

use super::{Exit, Global, Outcome, suite, validate};
use crate::{
    diagnostic::{bullets, counted},
    fixture::Suite,
    reactive_resume::{KEY_QUOTA, Release},
    seed::Plan,
    table::table,
};

pub(super) fn describe(suite: &Suite, plan: &Plan, global: &Global) -> Outcome {
    let (mut text, mut facts) = validate::describe(suite, false);
    let needs = suite.needs_beyond_5_2();
    let over_limits = suite.beyond_limits_of_6_1();
    let requests = |version| plan.requests(suite.account(), version);
    let on_6_1 = over_limits.is_empty().then(|| requests(Release::V6_1));
    let on_6_0 = requests(Release::V6_0);
    let on_5_2 = needs.is_empty().then(|| requests(Release::V5_2));

    text += &format!("\nPlan: {}", counted(plan.writes(), "write"));
    if global.verbose {
        text += &format!("\n{plan}");
    } else {
        let kinds = plan.summary().into_iter();
        let rows = kinds.map(|(kind, count)| [kind.to_owned(), count.to_string()]);
        text += &format!(", which --verbose lists\n{}", table(rows));
    }
    text += "\nWith guards and read-back, on Reactive Resume:\n";
    text += &table([
        row("6.1", on_6_1),
        row("6.0", Some(on_6_0)),
        row("5.2", on_5_2),
    ]);
    if !over_limits.is_empty() {
        text += &format!("warning: 6.1 would refuse this:\n{}", bullets(&over_limits));
    }
    let over_quota = on_6_0.max(on_5_2.unwrap_or_default()) > KEY_QUOTA;
    if over_quota {
        text += &format!(
            "warning: a key allows {KEY_QUOTA} requests. --new-account makes as many keys as that takes; for a key of your own, start the server with FLAG_DISABLE_API_RATE_LIMIT=true.\n"
        );
    }
    text += &format!(
        "Nothing was sent.\nNext: `resume-eval seed --seed --new-account{}` writes this to a new account on your server; with --sandbox in place of --new-account, to the stand-in.\n",
        suite::flag(&suite.location)
    );

    // A large plan is costly to convert, so that is done only if it will be printed.
    if global.json {
        facts["plan"] = json!(plan.steps);
    }
    facts["requests"] = json!(on_6_0);
    facts["requests_on_6_1"] = json!(on_6_1);
    facts["requests_on_5_2"] = json!(on_5_2);
    facts["over_quota"] = json!(over_quota);
    facts["needs_beyond_5_2"] = json!(needs);
    facts["beyond_limits_of_6_1"] = json!(over_limits);
    Outcome::new(Exit::Held, text, facts)
}

fn row(version: &str, requests: Option<usize>) -> [String; 2] {
    let cost = match requests {
        Some(requests) => format!("about {requests} requests"),
        None => "cannot store this suite".into(),
    };
    [version.into(), cost]
}
