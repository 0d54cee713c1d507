//! Answers that an exact comparison with a model's `<response>` could never pass, or always would.

use crate::diagnostic::{Complaint, shortened};

pub(super) fn check(answer: &str) -> Result<(), Complaint> {
    let invisible = |c: char| {
        c.is_control()
            || (c.is_whitespace() && c != ' ')
            || matches!(
                c,
                '\u{AD}'
                    | '\u{200B}'
                    | '\u{200E}'
                    | '\u{200F}'
                    | '\u{2060}'
                    | '\u{FEFF}'
                    | '\u{FFFE}'
                    | '\u{FFFF}'
            )
    };
    let (fault, cure) = if answer.trim().is_empty() {
        (
            "is empty, and an empty answer never passes",
            "derive a value that has text",
        )
    } else if answer.trim() != answer {
        (
            "starts or ends with a space, which evaluators strip from replies",
            "leave the space out of the capture",
        )
    } else if answer.contains('\n') {
        ("spans several lines", "`extract` the part that you ask for")
    } else if answer.contains(invisible) || answer.contains("  ") {
        (
            "holds an invisible character or a doubled space, which a model will not repeat",
            "use single, ordinary spaces in the record",
        )
    } else if answer == "NOT_FOUND" {
        (
            "is what a model replies when it gives up, so giving up would pass",
            "use another word",
        )
    } else if answer.contains("</response>") || answer.contains("<response>") {
        (
            "holds the tag that marks a reply's answer",
            "change the record",
        )
    } else if !unicode_normalization::is_nfc(answer) {
        (
            "has accents as separate characters (not NFC), where a model writes them composed",
            "retype the accented letters in the record",
        )
    } else {
        return Ok(());
    };
    Err(Complaint::new(
        format!("the answer {:?} {fault}", shortened(answer, 60)),
        cure,
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_unmatchable_answer_is_refused() {
        for answer in [
            "",
            " 5",
            "a\nb",
            "a  b",
            "a\u{A0}b",
            "a\u{200B}",
            "NOT_FOUND",
            "x</response>",
            "Zoe\u{308}",
        ] {
            assert!(super::check(answer).is_err(), "{answer:?}");
        }
        for answer in ["R&D", "Zoë", "0", "<b>"] {
            assert_eq!(super::check(answer), Ok(()));
        }
    }
}
