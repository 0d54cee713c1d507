//! A cover letter.

use std::sync::Arc;

use super::{
    APPLICATIONS, DocumentKinds, RESUMES, fetched_kind, field, flag, kind, link, rich_text,
    sent_kind, text, under, version_kind, versions, word,
};
use crate::record::{Field, Limit, Type, WhenUnset};

/// The bytes of a letter with nothing in it, as a tool prints it.
const FRAME_BYTES: usize = 2_950;

pub(super) fn kinds() -> DocumentKinds {
    let content = content();
    // A version also keeps the name that its letter had.
    let saved = under(
        "data",
        &[&content[..], &[text("letter_name").at("name").read_only()]].concat(),
    );
    let version = version_kind(
        "letter",
        &saved,
        "api_cover_letters_get_version",
        FRAME_BYTES,
    );
    let mut fields = vec![
        text("name"),
        text("id"),
        flag("locked").at("isLocked"),
        link("resume", RESUMES).at("sourceResumeId"),
        link("application", APPLICATIONS).at("sourceApplicationId"),
        flag("sender_linked"),
        flag("design_linked"),
        versions(&version, "api_cover_letters_list_versions"),
    ];
    fields.extend(content.iter().cloned());
    DocumentKinds {
        current: Arc::new(fetched_kind(
            "letter",
            fields,
            "read_cover_letter",
            FRAME_BYTES,
        )),
        sent: sent_kind(
            "letter",
            &saved,
            "api_cover_letters_get_version",
            FRAME_BYTES,
        ),
        content: Arc::new(kind("letter content", content)),
        version,
    }
}

fn content() -> Vec<Field> {
    vec![
        text("recipient")
            .at("recipientName")
            .within(Limit::Length(200))
            .about("The person addressed."),
        text("company")
            .at("recipientCompany")
            .within(Limit::Length(200))
            .about("The company addressed."),
        field("letter_date", Type::Day)
            .when_unset(WhenUnset::Null)
            .about("The date on the letter; at first, the first revision's date."),
        rich_text("address")
            .at("recipient")
            .within(Limit::Length(20_000))
            .when_unset(WhenUnset::Omitted)
            .about("A free-form address block."),
        rich_text("text")
            .at("content")
            .within(Limit::Length(100_000)),
        word("layout", &["structured", "freeform"])
            .or("structured")
            .read_only(),
        text("greeting").read_only(),
        text("sign_off").read_only(),
        text("template").at("style.metadata.template").read_only(),
        field("design", Type::Json).at("style.metadata").read_only(),
        field("sender", Type::Json).at("style.basics").read_only(),
        field("picture", Type::Json).at("style.picture").read_only(),
    ]
}
