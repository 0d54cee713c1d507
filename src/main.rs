//! The `resume-eval` command.

fn main() -> std::process::ExitCode {
    resume_eval::cli::main()
}
