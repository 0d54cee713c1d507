//! Times whole processes, and prints Markdown.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use wait4::Wait4;

pub const BINARY: &str = env!("CARGO_BIN_EXE_resume-eval");

#[derive(Clone, Copy)]
pub struct Sample {
    pub wall: f64,
    pub cpu: f64,
    pub mib: f64,
}

/// A scratch directory, and the variables of the programs run in it.
#[derive(Clone)]
pub struct Bench {
    pub directory: PathBuf,
    pub variables: Vec<(&'static str, String)>,
}

impl Bench {
    pub fn with(&self, variables: impl IntoIterator<Item = (&'static str, String)>) -> Self {
        Self {
            directory: self.directory.clone(),
            variables: self.variables.iter().cloned().chain(variables).collect(),
        }
    }

    pub fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.directory)
            .env_clear();
        command.envs(std::env::vars().filter(|(name, _)| {
            name == "PATH" || name.starts_with("RESUME_EVAL_") || name == "MCP_BUILDER_SKILL"
        }));
        command
            .env("HOME", &self.directory)
            .envs(self.variables.clone())
            .stdin(Stdio::null());
        command
    }

    /// One run, which must succeed and print `proof`: a fast failure is no result.
    pub fn once(&self, program: impl AsRef<Path>, arguments: &str, proof: &str) -> Option<Sample> {
        let path = self.directory.join("output.txt");
        let output = File::create(&path).unwrap();
        let (start, mut command) = (Instant::now(), self.command(program, arguments));
        let used = command
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn()
            .unwrap()
            .wait4()
            .unwrap();
        let sample = Sample {
            wall: start.elapsed().as_secs_f64(),
            cpu: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
            mib: used.rusage.maxrss as f64 / 1_048_576.0,
        };
        // A line at a time: a child's peak memory is never reported as less than this process's own.
        let printed = || {
            BufReader::new(File::open(&path).unwrap())
                .lines()
                .map(Result::unwrap)
        };
        if !used.status.success()
            || !(proof.is_empty() || printed().any(|line| line.contains(proof)))
        {
            eprintln!(
                "{arguments}: {}\n{}",
                used.status,
                printed().take(20).collect::<Vec<_>>().join("\n")
            );
            return None;
        }
        Some(sample)
    }

    /// Our binary, once.
    pub fn ours(&self, arguments: &str, proof: &str) -> Sample {
        self.once(BINARY, arguments, proof)
            .expect("the command failed")
    }
}

/// The median by wall time of as many runs as fit about three seconds, from 1 to 21.
pub fn median(mut run: impl FnMut() -> Sample) -> Sample {
    let mut samples = vec![run()];
    samples.extend((0..((3.0 / samples[0].wall) as usize).min(20) & !1).map(|_| run()));
    samples.sort_by(|a, b| a.wall.total_cmp(&b.wall));
    samples[samples.len() / 2]
}

pub fn heading(title: &str) {
    println!("\n### {title}\n\n| | Wall s | CPU s | Peak MiB |\n|---|--:|--:|--:|");
}

pub fn row(name: &str, sample: Sample) -> Sample {
    let seconds = |value: f64| format!("{value:.*}", if value < 0.1 { 4 } else { 2 });
    println!(
        "| {name} | {} | {} | {:.0} |",
        seconds(sample.wall),
        seconds(sample.cpu),
        sample.mib
    );
    sample
}

pub fn ratio(name: &str, slow: Sample, fast: Sample) {
    println!(
        "| *{name}* | *{:.1}x* | *{:.1}x* | |",
        slow.wall / fast.wall,
        slow.cpu / fast.cpu
    );
}

/// The path that a variable gives for a peer. A peer that is not installed is left out.
pub fn peer(variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).map(PathBuf::from);
    if path.is_none() {
        eprintln!("{variable} is not set, so that part is left out");
    }
    path
}

/// A server of ours, ended on drop.
pub struct Served {
    child: std::process::Child,
    pub address: String,
}

impl Served {
    pub fn start(bench: &Bench, arguments: &str) -> Self {
        let mut child = bench
            .command(BINARY, arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let address = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self { child, address }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
