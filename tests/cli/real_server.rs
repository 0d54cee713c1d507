//! Against a real Reactive Resume, with the key of an empty account. It leaves the account seeded.

use crate::support::Workspace;

#[test]
#[ignore = "needs RESUME_EVAL_LIVE_URL and RESUME_EVAL_LIVE_KEY"]
fn seeds_verifies_and_passes_doctor() {
    let [url, key] = ["RESUME_EVAL_LIVE_URL", "RESUME_EVAL_LIVE_KEY"]
        .map(|name| std::env::var(name).expect(name));
    let workspace = Workspace::with_suite("small")
        .set("MCP_EVALUATION_APP_URL", &url)
        .set("MCP_EVALUATION_API_KEY", &key);
    // Two stages on an application's first day keep their order, in the past and in the future.
    let same_day = |day: &str| {
        format!(
            "  - {{ company: Quick, role: On {day}, stages: [{{ stage: saved, date: {day} }}, {{ stage: applied, date: {day} }}] }}\n"
        )
    };
    workspace.write(
        "fixture/account.yaml",
        workspace.read("fixture/account.yaml") + &same_day("2024-03-01") + &same_day("2090-03-01"),
    );
    workspace
        .run("seed --seed")
        .exits(0)
        .says("4 of 4 answers agree")
        .never_says("stand-in");
    workspace.run("seed --seed").exits(3).says("not empty");
    let workspace = workspace.set("MCP_EVALUATION_READ_API_KEY", &key);
    workspace
        .run("verify")
        .exits(0)
        .says("✓ REST")
        .says("✓ MCP");
    workspace
        .run("doctor")
        .exits(0)
        .says("seeded with this suite");
}
