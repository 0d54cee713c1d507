//! Generated suites: an account of any size, with questions that pass the audit.

mod account;
mod dice;
mod documents;
mod draft;
mod families;
mod questions;
mod timeline;
mod words;

use std::fmt;

pub use self::families::Topic;
use self::questions::Chosen;
use crate::{
    diagnostic::counted,
    fixture::{History, Location, SuiteFiles, format::QuestionsFile},
    question::{Difficulty, xml},
    reactive_resume::Generation,
    record::Records,
    yaml::{self, FORMAT},
};

/// How many questions there are unless asked, if the account gives that many.
const USUAL_QUESTIONS: usize = 50;

/// What to generate. Equal options give equal bytes on any machine.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many applications the account holds.
    pub applications: usize,
    /// Exactly how many questions; with `None`, up to 50.
    pub questions: Option<usize>,
    /// Decides everything that is left to chance.
    pub rng_seed: u64,
    /// The server that must be able to store it.
    pub server: Generation,
    /// The topics to ask about; empty means all.
    pub topics: Vec<Topic>,
    /// The difficulties to keep; empty means all.
    pub difficulties: Vec<Difficulty>,
}

/// A generated suite's text.
pub struct Synthesized {
    /// The account and the questions.
    pub files: SuiteFiles,
    /// `evaluation.xml`.
    pub evaluation: String,
    /// How many questions it has.
    pub questions: usize,
}

/// The account cannot give as many good questions as were asked for.
#[derive(Debug, thiserror::Error)]
pub struct TooFewQuestions(pub usize);

impl fmt::Display for TooFewQuestions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let available = counted(self.0, "distinct, fair question");
        let that_many = if self.0 > 0 { "that many, " } else { "" };
        write!(
            f,
            "this account gives only {available} with these options; ask for {that_many}more applications, or other topics and difficulties"
        )
    }
}

/// Invents an account and its questions.
pub fn synthesize(options: &Options) -> Result<Synthesized, TooFewQuestions> {
    let file = account::invent(
        &mut dice::Dice::new(options.rng_seed),
        options.applications,
        options.server,
    );
    let comment = format!("All invented, by: {}", options.command());
    let account = yaml::write("account", &comment, &file);
    let history = History::replay(file, &mut Vec::new());
    let chosen = choose_as_many_as_possible(&history.account, options);
    // A large account takes much memory, and nothing below needs it.
    drop(history);
    let count = chosen.len();
    if count == 0 || options.questions.is_some_and(|asked| asked != count) {
        return Err(TooFewQuestions(count));
    }

    let evaluation = xml::write(chosen.iter().map(|question| xml::Pair {
        question: question.authored.ask.clone(),
        answer: question.answer.clone(),
    }));
    let questions = QuestionsFile {
        format: FORMAT,
        questions: chosen
            .into_iter()
            .map(|question| question.authored)
            .collect(),
    };
    let files = SuiteFiles {
        location: Location::Directory(".".into()),
        account,
        questions: yaml::write("questions", &comment, &questions),
    };
    Ok(Synthesized {
        files,
        evaluation,
        questions: count,
    })
}

/// As many questions as were asked for, or as the account gives if that is fewer.
fn choose_as_many_as_possible(account: &Records, options: &Options) -> Vec<Chosen> {
    let mut wanted = options.questions.unwrap_or(USUAL_QUESTIONS);
    loop {
        let chosen = questions::choose(account, options, wanted);
        if chosen.len() == wanted {
            return chosen;
        }
        // How many may share an answer depends on how many there are, so a smaller number is
        // tried afresh.
        wanted = chosen.len();
    }
}

impl Options {
    /// The command line that generates this suite.
    fn command(&self) -> String {
        let mut command = format!(
            "resume-eval synthesize DIR --applications {}",
            self.applications
        );
        if let Some(count) = self.questions {
            command += &format!(" --questions {count}");
        }
        command += &format!(" --rng-seed {} --server {}", self.rng_seed, self.server);
        for topic in &self.topics {
            command += &format!(" --topic {topic}");
        }
        for difficulty in &self.difficulties {
            command += &format!(" --difficulty {difficulty}");
        }
        command
    }
}
