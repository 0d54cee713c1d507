//! `seed --seed --new-account` and `run --new-account`

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
};

use insta::assert_snapshot;
use resume_eval::sandbox::{Conditions, Sandbox, Version};
use serde_json::json;

use crate::support::{
    Ran, Reply, Request, Running, Server, Workspace,
    model::{model, respond, solve},
    wait_until,
};

const NOTES: &str = ".resume-eval-accounts";

/// A sandbox, and a workspace that knows only its address.
struct Site {
    sandbox: Sandbox,
    server: Server,
    workspace: Workspace,
    model: Server,
}

impl Site {
    fn new(version: Version) -> Self {
        Self::tampering(version, |request, pass| pass(request))
    }

    fn tampering(
        version: Version,
        script: impl Fn(&Request, &dyn Fn(&Request) -> Reply) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let sandbox = Sandbox::new(version);
        let server = Server::in_front_of(sandbox.clone(), script);
        let model = model(|conversation| solve(conversation, true));
        let workspace = Workspace::new()
            .set("MCP_EVALUATION_APP_URL", &server.origin)
            .with_model(&model);
        Self {
            sandbox,
            server,
            workspace,
            model,
        }
    }

    fn with_quota(self, quota: usize) -> Self {
        self.sandbox.set_conditions(Conditions {
            quota: Some(quota),
            ..Conditions::default()
        });
        self
    }

    fn saved(&self, name: &str) -> String {
        let file = self.workspace.read(".env");
        let value = file
            .lines()
            .find_map(|line| line.strip_prefix(&format!("MCP_EVALUATION_{name}=")));
        value.unwrap().to_owned()
    }

    fn count(&self, method: &str, path_end: &str) -> usize {
        let requests = self.server.requests();
        requests
            .iter()
            .filter(|request| request.is(method, path_end))
            .count()
    }

    #[track_caller]
    fn assert_nothing_is_left(&self) {
        assert_eq!(self.sandbox.accounts(), 0);
        assert!(!self.workspace.path(NOTES).exists());
    }

    /// No key, cookie or password that was sent to the server is printed, logged or shown to the model.
    #[track_caller]
    fn assert_no_secret_in(&self, ran: &Ran) {
        let mut seen = ran.all();
        seen += &std::fs::read_to_string(self.workspace.path("out/run.jsonl")).unwrap_or_default();
        seen += &format!("{:?}", self.model.requests());
        for request in self.server.requests() {
            let headers =
                ["x-api-key", "cookie"].map(|name| request.headers.get(name)?.to_str().ok());
            for secret in headers
                .into_iter()
                .chain([request.body["password"].as_str()])
                .flatten()
            {
                assert!(!seen.contains(secret), "{secret}");
            }
        }
    }
}

fn without_addresses(ran: &Ran) -> String {
    let address = regex::Regex::new("resume-eval-[0-9a-f]{12}").unwrap();
    address.replace_all(&ran.steady(), "USER").into_owned()
}

#[test]
fn the_short_path_works_twice_over_from_the_address_alone() {
    for version in [Version::V6_0, Version::V6_1] {
        let site = Site::new(version);
        for round in 1..=2 {
            let seeded = site.workspace.run("seed --seed --new-account").exits(0);
            site.workspace.run("verify").exits(0);
            site.workspace
                .run("doctor")
                .says("✓ Read-only key  may only read")
                .says("✓ Writing key");
            site.workspace.run("run").exits(0).says("Score: 100%");
            site.workspace
                .run("run --new-account")
                .exits(0)
                .says("Score: 100%")
                .says("Deleted the throwaway account");
            site.assert_no_secret_in(&seeded);
            assert_eq!(site.sandbox.accounts(), round);
            assert!(!site.workspace.path(NOTES).exists());
        }
    }
}

#[test]
fn the_keys_go_into_the_env_file_and_its_other_lines_stay() {
    let site = Site::new(Version::V6_1);
    site.workspace.write(
        ".env",
        "# mine\nOTHER=$HOME\nexport MCP_EVALUATION_API_KEY=old-key",
    );
    assert_snapshot!(without_addresses(
        &site.workspace.run("seed --seed --new-account").exits(0)
    ));
    let file = site.workspace.read(".env");
    assert!(
        file.starts_with("# mine\nOTHER=$HOME\n# export MCP_EVALUATION_API_KEY=old-key\n"),
        "{file}"
    );
    assert_eq!(site.saved("APP_URL"), site.server.origin);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = site
            .workspace
            .path(".env")
            .metadata()
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o777, 0o600);
    }

    let email = site.saved("EMAIL");
    assert!(email.ends_with("@example.test"));
    let sign_in = Request {
        method: "POST".into(),
        path: "/api/auth/sign-in/email".into(),
        body: json!({ "email": email, "password": site.saved("PASSWORD") }),
        ..Request::default()
    };
    assert_eq!(sign_in.send(&site.server.origin).status, 200);
}

#[test]
fn keys_in_the_shell_are_said_to_win_and_are_not_used() {
    let mut site = Site::new(Version::V6_1);
    site.workspace = site.workspace.against(&site.server);
    site.workspace
        .run("seed --seed --new-account")
        .exits(0)
        .says("the shell wins over .env")
        .says("`unset MCP_EVALUATION_API_KEY MCP_EVALUATION_READ_API_KEY`");
    assert_eq!(
        site.server.api("GET", "/resumes", serde_json::Value::Null),
        json!([])
    );
}

#[test]
fn what_would_fail_later_is_refused_before_signing_up() {
    let site = Site::new(Version::V6_1);
    site.workspace
        .write(".env", "OTHER='one\nMCP_EVALUATION_EMAIL=two'\n");
    site.workspace
        .run("seed --seed --new-account")
        .exits(2)
        .says("close each quote");
    std::fs::remove_file(site.workspace.path(".env")).unwrap();
    std::fs::create_dir(site.workspace.path(".env")).unwrap();
    site.workspace
        .run("seed --seed --new-account")
        .exits(2)
        .says("not a plain file");
    site.workspace.write("seed-journal.jsonl", "");
    site.workspace
        .run("seed --seed --new-account")
        .exits(3)
        .says("add --resume");
    site.workspace
        .run("seed --seed --new-account --resume")
        .exits(2)
        .says(".env holds no account");
    site.workspace.write(NOTES, "");
    site.workspace
        .run("run --new-account")
        .exits(2)
        .says("a directory that you can write to");
    site.workspace
        .run("seed --new-account")
        .exits(0)
        .says("Nothing was sent");
    assert_eq!(site.server.writes(), 0);
}

#[test]
fn a_seeding_that_stops_goes_on_in_the_same_account() {
    for resume in ["seed --seed --resume --new-account", "seed --seed --resume"] {
        let is_first = AtomicBool::new(true);
        let site = Site::tampering(Version::V6_1, move |request, pass| {
            match request.is("POST", "/interviews") && is_first.swap(false, SeqCst) {
                true => Reply::lost(),
                false => pass(request),
            }
        });
        site.workspace
            .run("seed --seed --new-account")
            .exits(4)
            .says("`resume-eval seed --seed --resume --new-account`");
        site.workspace.run(resume).exits(0);
        assert_eq!(site.sandbox.accounts(), 1);
    }
}

#[test]
fn a_suite_gets_as_many_keys_as_it_needs() {
    let site = Site::new(Version::V6_1).with_quota(20);
    site.workspace.run("seed --seed --new-account").exits(0);
    site.workspace.run("verify").exits(0);
    site.workspace.run("run").exits(0).says("Score: 100%");
    let doctor = site.workspace.run("doctor");
    doctor.says("! Read-only key  MCP_EVALUATION_READ_API_KEY has spent its quota");
    let ran = site
        .workspace
        .run("run --new-account --out out")
        .exits(0)
        .says("Score: 100%");
    site.assert_no_secret_in(&ran);
    // A key that takes a read-only one's place may only read.
    let requests = site.server.requests();
    let made = |access: &str| {
        requests
            .iter()
            .filter(|request| request.body["access"] == access)
            .count()
    };
    assert!(
        made("full") <= 7 && made("read") > 5,
        "{} {}",
        made("full"),
        made("read")
    );
}

#[test]
fn a_key_that_is_spent_inside_a_tool_is_replaced_too() {
    let is_first = AtomicBool::new(true);
    let site = Site::tampering(Version::V6_0, move |request, pass| {
        let reply = pass(request);
        if request.tool() != "list_applications" || !is_first.swap(false, SeqCst) {
            return reply;
        }
        let content =
            json!([{ "type": "text", "text": "Error listing applications: Unauthorized" }]);
        reply.edited(|reply| reply["result"] = json!({ "isError": true, "content": content }))
    });
    site.workspace
        .run("run --new-account")
        .exits(0)
        .says("Score: 100%");
    assert_eq!(site.count("POST", "/api-keys"), 3);
}

#[test]
fn another_accounts_spent_key_never_leads_into_the_saved_account() {
    let site = Site::new(Version::V6_1);
    site.workspace.run("seed --seed --new-account").exits(0);
    let mut site = site.with_quota(0);
    site.workspace = site.workspace.against(&site.server);
    let made = site.count("POST", "/api-keys");
    site.workspace
        .run("verify")
        .exits(3)
        .says("Either the key is wrong");
    site.workspace
        .run("doctor")
        .exits(3)
        .says("✗ Read-only key");
    assert_eq!(site.count("POST", "/api-keys"), made);
}

#[test]
fn a_server_that_refuses_every_key_is_not_asked_for_ever() {
    let site = Site::new(Version::V6_1).with_quota(0);
    site.workspace.run("run --new-account").exits(3).says("401");
    assert_eq!(site.count("POST", "/api-keys"), 4);
    site.assert_nothing_is_left();
}

#[test]
fn a_run_has_a_key_that_can_only_read() {
    let site = Site::new(Version::V6_1);
    for (flags, access, exit) in [
        ("", "read", 0),
        // The sandbox has no gateway, which shows only once the key is made.
        ("--allow-tool api_execute", "read", 2),
        ("--allow-writes", "full", 0),
    ] {
        site.workspace
            .run(&format!("run --new-account {flags}"))
            .exits(exit);
        let requests = site.server.requests();
        let last_key = requests
            .iter()
            .rfind(|request| request.is("POST", "/api-keys"));
        assert_eq!(last_key.unwrap().body["access"], access, "{flags}");
    }
    assert!(!site.workspace.path(".env").exists());
}

#[test]
fn a_refused_sign_up_names_the_servers_setting() {
    for (reply, said) in [
        (
            Reply::new(400, json!({ "code": "EMAIL_PASSWORD_SIGN_UP_DISABLED" })),
            "FLAG_DISABLE_SIGNUPS and FLAG_DISABLE_EMAIL_AUTH",
        ),
        (
            Reply::new(403, json!({ "code": "INVALID_ORIGIN" })),
            "the server's APP_URL",
        ),
        (
            Reply::new(429, "").header("x-retry-after", "3600"),
            "FLAG_DISABLE_API_RATE_LIMIT",
        ),
        (
            Reply::new(200, json!({ "token": null })),
            "sets no session cookie",
        ),
        (
            Reply::new(307, "").header("location", "/elsewhere"),
            "never followed",
        ),
    ] {
        let site = Site::tampering(Version::V6_1, move |request, pass| {
            match request.is("POST", "/sign-up/email") {
                true => reply.clone(),
                false => pass(request),
            }
        });
        for command in ["seed --seed --new-account", "run --new-account"] {
            site.workspace.run(command).exits(3).says(said);
            site.assert_nothing_is_left();
        }
        site.server
            .assert_every_request(|request| request.path != "/elsewhere");
    }
}

#[test]
fn the_limit_on_sign_ups_is_waited_out_with_a_line() {
    let tries = AtomicUsize::new(0);
    let site = Site::tampering(Version::V6_1, move |request, pass| {
        match request.is("POST", "/sign-up/email") && tries.fetch_add(1, SeqCst) == 0 {
            true => Reply::new(429, "").header("x-retry-after", "0"),
            false => pass(request),
        }
    });
    site.workspace
        .run("seed --seed --new-account")
        .exits(0)
        .says("The server limits sign-ups; waiting 0 s. FLAG_DISABLE_API_RATE_LIMIT=true");
}

#[test]
fn no_password_goes_to_another_kind_of_server_or_a_proxy() {
    let other = Server::scripted(|_| Reply::new(200, "<html>"));
    let workspace = Workspace::new().set("MCP_EVALUATION_APP_URL", &other.origin);
    workspace
        .run("seed --seed --new-account")
        .exits(3)
        .says("is not Reactive Resume");
    other.assert_every_request(|request| request.is("GET", "/health"));

    let site = Site::new(Version::V6_1);
    let proxy = Server::scripted(|_| Reply::new(502, ""));
    let workspace = site
        .workspace
        .set("HTTP_PROXY", &proxy.origin)
        .set("ALL_PROXY", &proxy.origin);
    workspace.run("run --new-account").exits(0);
    assert!(proxy.requests().is_empty());
}

#[test]
fn the_account_is_deleted_whatever_fails() {
    type Fault = fn(&Request, &dyn Fn(&Request) -> Reply) -> Reply;
    let faults: [(&str, Fault, i32, &str); 5] = [
        (
            "/sign-up/email",
            |request, pass| {
                pass(request);
                Reply::lost()
            },
            3,
            "no whole reply",
        ),
        (
            "/api-keys",
            |request, _| Reply::new(500, format!("{:?}", request.headers["cookie"])),
            3,
            "500",
        ),
        (
            "/interviews",
            |_, _| Reply::new(500, "{}"),
            4,
            "No model was called",
        ),
        (
            "/interviews",
            |_, _| Reply::new(200, json!({ "id": "1" })),
            1,
            "did not store what was sent",
        ),
        ("/mcp", |_, _| Reply::new(500, ""), 3, "status 500"),
    ];
    for (path, fault, exit, said) in faults {
        let site = Site::tampering(Version::V6_1, move |request, pass| {
            match request.is("POST", path) {
                true => fault(request, pass),
                false => pass(request),
            }
        });
        let ran = site
            .workspace
            .run("run --new-account")
            .exits(exit)
            .says(said);
        site.assert_no_secret_in(&ran);
        site.assert_nothing_is_left();
        assert!(site.model.requests().is_empty());
    }
}

/// A run that has its account, and whose model does not answer until it is let.
fn held_run(site: &mut Site) -> (Running, Arc<AtomicBool>) {
    let may_answer = Arc::new(AtomicBool::new(false));
    let is_let = may_answer.clone();
    site.model = model(move |_| {
        wait_until(|| is_let.load(SeqCst));
        respond("35")
    });
    site.workspace = Workspace::new()
        .set("MCP_EVALUATION_APP_URL", &site.server.origin)
        .with_model(&site.model);
    let run = Running(
        site.workspace
            .command("run --new-account --out out")
            .spawn()
            .unwrap(),
    );
    wait_until(|| !site.model.requests().is_empty());
    (run, may_answer)
}

#[test]
#[cfg(unix)]
fn ctrl_c_deletes_the_account_and_resuming_makes_another() {
    let mut site = Site::new(Version::V6_1);
    let (mut run, may_answer) = held_run(&mut site);
    crate::support::interrupt(&run.0);
    assert_eq!(run.0.wait().unwrap().code(), Some(4));
    site.assert_nothing_is_left();

    may_answer.store(true, SeqCst);
    site.workspace
        .run("run --new-account --out out --resume")
        .exits(0);
    assert_eq!(site.count("POST", "/sign-up/email"), 2);
    site.assert_nothing_is_left();
}

#[test]
fn the_next_command_deletes_what_a_kill_left_but_not_what_is_in_use() {
    let mut site = Site::new(Version::V6_1);
    let (run, may_answer) = held_run(&mut site);
    site.workspace
        .run("validate")
        .exits(0)
        .never_says("throwaway");
    run.stop();
    may_answer.store(true, SeqCst);

    let sent = site.server.requests().len();
    site.workspace
        .run("seed")
        .exits(0)
        .says("an earlier command left the throwaway account");
    assert_eq!(site.server.requests().len(), sent);
    assert_eq!(site.sandbox.accounts(), 1);
    site.workspace
        .run("validate")
        .exits(0)
        .says("an earlier command left")
        .says("Deleted the throwaway account");
    site.assert_nothing_is_left();
}

#[test]
fn a_delete_that_fails_is_tried_again_by_the_next_command() {
    let deletes = AtomicUsize::new(0);
    let site = Site::tampering(Version::V6_1, move |request, pass| {
        match request.method == "DELETE" && deletes.fetch_add(1, SeqCst) < 2 {
            true => Reply::new(500, "{}"),
            false => pass(request),
        }
    });
    site.workspace
        .run("run --new-account")
        .exits(0)
        .says("is left, since it could not be deleted");
    site.workspace.run("doctor --sandbox").says("is left");
    assert_eq!(site.sandbox.accounts(), 1);
    site.workspace
        .run("validate --json")
        .exits(0)
        .says("Deleted")
        .json();
    site.assert_nothing_is_left();
}

#[test]
fn a_session_that_has_grown_old_is_opened_again() {
    let is_first = AtomicBool::new(true);
    let site = Site::tampering(Version::V6_1, move |request, pass| {
        match request.method == "DELETE" && is_first.swap(false, SeqCst) {
            true => Reply::new(403, json!({ "code": "FORBIDDEN" })),
            false => pass(request),
        }
    });
    site.workspace.run("run --new-account").exits(0);
    site.assert_nothing_is_left();
}

#[test]
fn a_note_of_someone_elses_account_deletes_nothing() {
    let site = Site::new(Version::V6_1);
    let note = json!({ "origin": site.server.origin, "email": "mira@example.test", "password": "her-own-password" });
    site.workspace
        .write(&format!("{NOTES}/mira.json"), note.to_string());
    site.workspace
        .run("validate")
        .exits(0)
        .says("not the note of an account that resume-eval made");
    assert!(site.server.requests().is_empty());
}

#[test]
#[cfg(unix)]
fn a_second_seeding_in_one_directory_waits_its_turn() {
    let may_sign_up = Arc::new(AtomicBool::new(false));
    let is_let = may_sign_up.clone();
    let site = Site::tampering(Version::V6_1, move |request, pass| {
        wait_until(|| is_let.load(SeqCst));
        pass(request)
    });
    let mut first = Running(
        site.workspace
            .command("seed --seed --new-account")
            .spawn()
            .unwrap(),
    );
    wait_until(|| !site.server.requests().is_empty());
    let second = site.workspace.run("seed --seed --new-account");
    may_sign_up.store(true, SeqCst);
    second.exits(3).says("at work in this directory");
    assert!(first.0.wait().unwrap().success());
    site.workspace.run("verify").exits(0);
}

#[test]
fn resuming_before_the_first_write_makes_no_second_account() {
    let is_first = AtomicBool::new(true);
    let site = Site::tampering(Version::V6_1, move |request, pass| {
        match request.is("GET", "/counts") && is_first.swap(false, SeqCst) {
            true => Reply::lost(),
            false => pass(request),
        }
    });
    site.workspace.run("seed --seed --new-account").exits(3);
    site.workspace
        .run("seed --seed --new-account --resume")
        .exits(0);
    assert_eq!(site.sandbox.accounts(), 1);
}

#[test]
fn an_account_that_the_server_does_not_have_is_not_called_deleted() {
    let site = Site::new(Version::V6_1);
    let note = json!({ "origin": site.server.origin, "email": "resume-eval-00@example.test", "password": "0123456789abcdef" });
    site.workspace
        .write(&format!("{NOTES}/left.json"), note.to_string());
    site.workspace
        .run("validate")
        .exits(0)
        .says("nothing to delete")
        .never_says("Deleted");
    site.assert_nothing_is_left();
}

#[test]
fn a_run_that_has_no_place_makes_no_account() {
    let site = Site::new(Version::V6_1);
    site.workspace
        .run("run --new-account --resume")
        .exits(2)
        .says("nothing under runs/");
    site.workspace
        .run("run --new-account --resume --out out")
        .exits(2)
        .says("nothing under out/");
    site.workspace.run("run --sandbox --out out").exits(0);
    site.workspace
        .run("run --new-account --out out")
        .exits(3)
        .says("holds a run already");
    assert!(site.server.requests().is_empty());
}

#[test]
fn a_key_that_cannot_be_replaced_says_why() {
    let made = AtomicUsize::new(0);
    let site = Site::tampering(Version::V6_1, move |request, pass| {
        match request.is("POST", "/api-keys") && made.fetch_add(1, SeqCst) > 0 {
            true => Reply::new(500, json!({ "code": "NO_MORE_KEYS" })),
            false => pass(request),
        }
    })
    .with_quota(10);
    site.workspace
        .run("run --new-account")
        .exits(4)
        .says("no other could be made")
        .says("NO_MORE_KEYS");
    // Requests that waited for the new key do not each ask again.
    assert_eq!(site.count("POST", "/api-keys"), 2);
    site.assert_nothing_is_left();
}

#[test]
fn a_lone_quote_in_the_env_file_hides_no_key() {
    let site = Site::new(Version::V6_1);
    site.workspace.write(".env", "NAME=O'Brien\n");
    site.workspace.run("seed --seed --new-account").exits(0);
    site.workspace.run("verify").exits(0);
    assert!(site.workspace.read(".env").ends_with("\nNAME=O'Brien\n"));
}
