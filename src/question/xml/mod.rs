//! `evaluation.xml`, the format of the mcp-builder evaluator.

mod read;
mod repeats;

use quick_xml::escape::partial_escape;

pub use self::read::{Evaluation, parse, read_file};

/// A question and its expected answer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pair {
    /// What the model is asked.
    pub question: String,
    /// What it must reply, exactly.
    pub answer: String,
}

/// Writes the plainest form: no attributes, comments or markup inside text.
pub fn write(pairs: impl IntoIterator<Item = Pair>) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<evaluation>\n");
    for Pair { question, answer } in pairs {
        let (question, answer) = (partial_escape(&question), partial_escape(&answer));
        xml += &format!(
            "  <qa_pair>\n    <question>{question}</question>\n    <answer>{answer}</answer>\n  </qa_pair>\n"
        );
    }
    xml + "</evaluation>\n"
}
