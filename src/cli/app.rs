//! `app`

use std::path::PathBuf;

use super::{
    Exit, Failure, Global, Outcome, block_on,
    environment::{APP_TOKEN, Environment},
    report::run_name,
    target, terminal,
};
use crate::{
    Key,
    app::{App, http::Gate},
    diagnostic::listed,
    report::Report,
    run::{Run, Transcripts},
};

/// Serve runs to a chat host as an MCP App, so that you can click a question and ask about it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  resume-eval app runs/before runs/after --stdio
  resume-eval app runs/before --allow-host my-tunnel.example")]
pub(super) struct Args {
    /// The runs' directories
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 3100)]
    port: u16,
    /// Serve on standard input and output instead
    #[arg(long, conflicts_with_all = ["port", "allow_host", "json"])]
    stdio: bool,
    /// Also answer to this host name, such as a tunnel's
    #[arg(long, value_name = "HOST", value_parser = host_name)]
    allow_host: Vec<String>,
    /// Plant a random token in each push to the model, and log it, to find out whether a host delivers them
    #[arg(long)]
    canary: bool,
}

/// Tunnels print whole addresses, so those are taken too.
fn host_name(text: &str) -> Result<String, &'static str> {
    let address = if text.contains("://") {
        text.to_owned()
    } else {
        format!("http://{text}")
    };
    url::Url::parse(&address)
        .ok()
        .and_then(|url| url.host_str().map(str::to_owned))
        .ok_or("give a host name, such as my-tunnel.example")
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let mut runs = Vec::<(String, Run)>::new();
    for path in &args.runs {
        let name = if runs.iter().any(|(taken, _)| *taken == run_name(path)) {
            path.display().to_string()
        } else {
            run_name(path)
        };
        runs.push((name, Run::open(path, Transcripts::Keep)?));
    }
    // They are served until the process ends.
    let reports = runs
        .leak()
        .iter()
        .map(|(name, run)| Report::new(name, run))
        .collect::<Vec<_>>()
        .leak();
    let app = App {
        runs: reports,
        canary: args
            .canary
            .then_some(|token| terminal::note(&format!("Pushed {token}"))),
    };
    let serving = format!(
        "Serving {}.",
        listed(reports.iter().map(|report| report.name), 20)
    );
    block_on(async |stop| {
        let served = if args.stdio {
            terminal::note(&serving);
            stop.run_until_cancelled(crate::serve::serve_stdio(app))
                .await
        } else {
            let (given, listener) = (
                Environment::load()?.key(APP_TOKEN)?,
                target::bind(args.port).await?,
            );
            let url = format!(
                "http://{}/mcp",
                listener
                    .local_addr()
                    .map_err(|error| Failure::new(Exit::Refused, error))?
            );
            terminal::announce_address("url", &url, global.json);
            terminal::note(&serving);
            let token = given.unwrap_or_else(|| {
                let made = hex::encode(rand::random::<[u8; 24]>());
                terminal::note(&format!(
                    "Bearer token, shown only now (set {APP_TOKEN} to choose your own): {made}"
                ));
                Key::new(&made).expect("hex digits make a key")
            });
            let server = axum::serve(
                listener,
                crate::app::http::router(
                    app,
                    Gate {
                        token,
                        hosts: args.allow_host.clone(),
                    },
                ),
            );
            stop.run_until_cancelled(async { server.await.map_err(|error| error.to_string()) })
                .await
        };
        served
            .unwrap_or(Ok(()))
            .map_err(|error| Failure::new(Exit::Usage, error))?;
        Ok(Outcome::document(String::new()))
    })
}
