//! Questions that stand more than once in a file.

use std::{collections::HashMap, ops::Range};

use super::{Pair, read::Located};
use crate::diagnostic::{Complaint, counted};

/// How many repeats of each kind are named. The rest are counted.
const MOST_REPEATS: usize = 5;

/// The positions of two pairs that ask the same question.
struct Repeat {
    earlier: usize,
    later: usize,
}

#[derive(Default)]
struct Repeats {
    same_answer: Vec<Repeat>,
    other_answer: Vec<Repeat>,
}

/// Wording is compared with its white space collapsed, as it is when a run is scored.
fn find_repeats(pairs: &[Pair]) -> Repeats {
    let mut repeats = Repeats::default();
    let mut first_with_wording = HashMap::new();
    let mut first_with_both = HashMap::new();
    for (later, pair) in pairs.iter().enumerate() {
        let words: Vec<_> = pair.question.split_whitespace().collect();
        let wording = words.join(" ");
        let earlier = *first_with_both
            .entry((wording.clone(), &pair.answer))
            .or_insert(later);
        if earlier != later {
            repeats.same_answer.push(Repeat { earlier, later });
            continue;
        }
        let earlier = *first_with_wording.entry(wording).or_insert(later);
        if earlier != later {
            repeats.other_answer.push(Repeat { earlier, later });
        }
    }
    repeats
}

/// Each stands at the later question and names the earlier. `spans` are the questions' places.
pub(super) fn repeat_warnings(text: &str, pairs: &[Pair], spans: &[Range<usize>]) -> Vec<Located> {
    let repeats = find_repeats(pairs);
    let kinds = [
        (
            repeats.same_answer,
            "the same answer",
            "it is asked each time, but counts as one question in the score",
        ),
        (
            repeats.other_answer,
            "a different answer",
            "no reply can pass both, so correct or remove one",
        ),
    ];
    let mut warnings = Vec::new();
    for (repeats, answer, consequence) in kinds {
        for repeat in repeats.iter().take(MOST_REPEATS) {
            let text_above = &text[..text.floor_char_boundary(spans[repeat.earlier].start)];
            let message = format!(
                "pair {} repeats the question of pair {} (line {}) with {answer}; {consequence}",
                repeat.later + 1,
                repeat.earlier + 1,
                text_above.matches('\n').count() + 1,
            );
            warnings.push((spans[repeat.later].clone(), Complaint::new(message, "")));
        }
        if let Some(next) = repeats.get(MOST_REPEATS) {
            let message = format!(
                "from here on, {} of a question with {answer}",
                counted(repeats.len() - MOST_REPEATS, "more repeat")
            );
            warnings.push((spans[next.later].clone(), Complaint::new(message, "")));
        }
    }
    warnings
}

#[cfg(test)]
mod tests {
    use crate::{diagnostic::SourceFile, question::xml::parse};

    /// The first pair is on line 2, and each has a line of its own unless its text has more.
    fn warnings(pairs: &[(&str, &str)]) -> Vec<String> {
        let mut text = String::from("<evaluation>\n");
        for (question, answer) in pairs {
            text += &format!(
                "<qa_pair><question>{question}</question><answer>{answer}</answer></qa_pair>\n"
            );
        }
        text += "</evaluation>";
        let name = "qa.xml".into();
        let evaluation = parse(&SourceFile { name, text }).unwrap();
        assert_eq!(evaluation.pairs.len(), pairs.len());
        evaluation.warnings
    }

    #[test]
    fn a_repeated_question_is_named_with_both_places() {
        let pairs = [
            ("Who is it?", "Ada"),
            ("Who was it?", "Ada"),
            ("Who  is\n\tit?", "Ada"),
            ("Who is it?", "Bo"),
            ("Who is it?", "Bo"),
        ];
        assert_eq!(
            warnings(&pairs),
            [
                "qa.xml:4: pair 3 repeats the question of pair 1 (line 2) with the same answer; it is asked each time, but counts as one question in the score",
                "qa.xml:6: pair 4 repeats the question of pair 1 (line 2) with a different answer; no reply can pass both, so correct or remove one",
                "qa.xml:7: pair 5 repeats the question of pair 4 (line 6) with the same answer; it is asked each time, but counts as one question in the score",
            ]
        );
    }

    #[test]
    fn many_repeats_are_counted_and_hide_no_contradiction() {
        let mut pairs = vec![("Who?", "Ada"); 20_000];
        pairs.push(("Who?", "Bo"));
        let warnings = warnings(&pairs);
        assert_eq!(warnings.len(), 7);
        assert_eq!(
            warnings[5],
            "qa.xml:8: from here on, 19994 more repeats of a question with the same answer"
        );
        assert!(
            warnings[6]
                .contains("pair 20001 repeats the question of pair 1 (line 2) with a different")
        );
    }
}
