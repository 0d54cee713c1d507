//! `completions` and `man`

use clap::CommandFactory;

use super::{Cli, Exit, Failure, Outcome};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(resume-eval completions bash)")]
pub(super) struct Completions {
    shell: clap_complete::Shell,
}

/// Print the man page, or that of one command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  resume-eval man seed | man -l -")]
pub(super) struct Man {
    command: Option<String>,
}

pub(super) fn completions(args: &Completions) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "resume-eval", &mut script);
    Outcome::document(String::from_utf8_lossy(&script).into_owned())
}

pub(super) fn man(args: &Man) -> Result<Outcome, Failure> {
    let (mut root, mut page) = (Cli::command(), Vec::new());
    root.build();
    let unknown = |name| {
        Failure::new(
            Exit::Usage,
            crate::diagnostic::Complaint::unknown(
                "command",
                name,
                root.get_subcommands().map(clap::Command::get_name),
            ),
        )
    };
    let command = args.command.as_deref().map_or(Ok(&root), |name| {
        root.find_subcommand(name).ok_or_else(|| unknown(name))
    })?;
    clap_mangen::Man::new(command.clone())
        .render(&mut page)
        .expect("writing to memory cannot fail");
    Ok(Outcome::document(
        String::from_utf8_lossy(&page).into_owned(),
    ))
}
