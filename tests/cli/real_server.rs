//! Against a real Reactive Resume, with the key of an empty account. It leaves the account seeded.

use crate::support::Workspace;

#[test]
#[ignore = "needs RESUME_EVAL_LIVE_URL and RESUME_EVAL_LIVE_KEY"]
fn seeds_verifies_and_passes_doctor() {
    let [url, key] = ["RESUME_EVAL_LIVE_URL", "RESUME_EVAL_LIVE_KEY"].map(|name| std::env::var(name).expect(name));
    let workspace =
        Workspace::with_suite("small").set("MCP_EVALUATION_APP_URL", &url).set("MCP_EVALUATION_API_KEY", &key);
    workspace.run("seed --seed").exits(0).says("4 of 4 answers agree").never_says("stand-in");
    workspace.run("seed --seed").exits(3).says("not empty");
    let workspace = workspace.set("MCP_EVALUATION_READ_API_KEY", &key);
    workspace.run("verify").exits(0).says("✓ REST").says("✓ MCP");
    workspace.run("doctor").exits(0).says("seeded with this suite");
}
