//! A resume: its header, its twelve sections, custom sections, and the record that holds them.

use std::sync::Arc;

use super::{
    APPLICATIONS, DocumentKinds, design, fetched_kind, field, flag, group, kind, link, list_of,
    measure, number, rich_text, sent_kind, text, under, version_kind, versions, word,
};
use crate::record::{Access, Field, Kind, Limit, Type, WhenUnset};

/// The bytes of a resume with nothing in it, as a tool prints it.
const FRAME_BYTES: usize = 6_600;

/// One of the sections that every resume has. A custom section holds the items of one of these.
pub(crate) struct Section {
    pub name: &'static str,
    /// What one of its items is called.
    item: &'static str,
    icon: &'static str,
    /// Whether it stands in the sidebar unless the layout says otherwise.
    pub in_sidebar: bool,
    /// The first is required, and names the item.
    fields: fn() -> Vec<Field>,
}

/// In the order of the default layout.
pub(crate) const SECTIONS: &[Section] = &[
    Section {
        name: "profiles",
        item: "profile",
        icon: "messenger-logo",
        in_sidebar: false,
        fields: || {
            vec![
                text("network"),
                text("username"),
                website(),
                text("icon"),
                text("icon_color"),
            ]
        },
    },
    Section {
        name: "experience",
        item: "job",
        icon: "briefcase",
        in_sidebar: false,
        fields: || {
            let job = vec![
                text("employer").at("company"),
                text("position"),
                text("location"),
            ];
            [job, period(), vec![website(), description(), roles()]].concat()
        },
    },
    Section {
        name: "education",
        item: "study",
        icon: "graduation-cap",
        in_sidebar: false,
        fields: || {
            let study = vec![
                text("school"),
                text("degree"),
                text("area"),
                text("grade"),
                text("location"),
            ];
            [study, period(), vec![website(), description()]].concat()
        },
    },
    Section {
        name: "projects",
        item: "project",
        icon: "code-simple",
        in_sidebar: false,
        fields: || [vec![text("name")], period(), vec![website(), description()]].concat(),
    },
    Section {
        name: "volunteer",
        item: "volunteer post",
        icon: "hand-heart",
        in_sidebar: false,
        fields: || {
            [
                vec![text("organization"), text("location")],
                period(),
                vec![website(), description()],
            ]
            .concat()
        },
    },
    Section {
        name: "references",
        item: "reference",
        icon: "phone",
        in_sidebar: false,
        fields: || {
            vec![
                text("name"),
                text("position"),
                text("phone"),
                website(),
                description(),
            ]
        },
    },
    Section {
        name: "skills",
        item: "skill",
        icon: "compass-tool",
        in_sidebar: true,
        fields: || {
            vec![
                text("name"),
                text("proficiency"),
                level(),
                text("keywords").list(),
                text("icon"),
                text("icon_color"),
            ]
        },
    },
    Section {
        name: "certifications",
        item: "certification",
        icon: "certificate",
        in_sidebar: true,
        fields: || dated_item("issuer"),
    },
    Section {
        name: "awards",
        item: "award",
        icon: "trophy",
        in_sidebar: true,
        fields: || dated_item("awarder"),
    },
    Section {
        name: "languages",
        item: "language",
        icon: "translate",
        in_sidebar: true,
        fields: || vec![text("language"), text("fluency"), level()],
    },
    Section {
        name: "interests",
        item: "interest",
        icon: "football",
        in_sidebar: true,
        fields: || {
            vec![
                text("name"),
                text("keywords").list(),
                text("icon"),
                text("icon_color"),
            ]
        },
    },
    Section {
        name: "publications",
        item: "publication",
        icon: "books",
        in_sidebar: true,
        fields: || dated_item("publisher"),
    },
];

pub(super) fn kinds() -> DocumentKinds {
    let content = under("data", &content());
    let version = version_kind("resume", &content, "api_resume_get_version", FRAME_BYTES);
    let in_list = [
        text("name"),
        text("id"),
        text("tags").list(),
        text("slug"),
        flag("locked").at("isLocked"),
        flag("public").at("isPublic"),
        flag("show_download_buttons").or(true),
    ];
    let mut fields: Vec<_> = in_list
        .into_iter()
        .map(|field| field.access(Access::InList))
        .collect();
    fields.extend([
        flag("has_password"),
        link("application", APPLICATIONS).at("applicationId"),
        versions(&version, "api_resume_list_versions"),
    ]);
    fields.extend(content.iter().cloned());
    DocumentKinds {
        current: Arc::new(fetched_kind("resume", fields, "read_resume", FRAME_BYTES)),
        sent: sent_kind("resume", &content, "api_resume_get_version", FRAME_BYTES),
        content: Arc::new(kind("resume content", content)),
        version,
    }
}

fn content() -> Vec<Field> {
    let custom_field = vec![text("text"), text("link"), text("icon"), item_id()];
    let mut fields = vec![
        text("full_name")
            .at("basics.name")
            .about("Replaces the person's name."),
        text("headline")
            .at("basics.headline")
            .about("The line under the name."),
        text("email")
            .at("basics.email")
            .about("At a reserved example domain."),
        text("phone").at("basics.phone"),
        text("location").at("basics.location"),
        group("website", "website", vec![text("url"), text("label")]).at("basics.website"),
        list_of(
            "custom_fields",
            Kind {
                frame_bytes: 160,
                ..kind("custom field", custom_field)
            },
        )
        .at("basics.customFields")
        .about("Further lines of the header."),
        // `resume_json` moves the summary among the sections, where its settings belong.
        rich_text("summary").at("sections.summary.content"),
    ];
    let lists: Vec<_> = SECTIONS.iter().map(items).collect();
    for list in &lists {
        fields.push(list.clone().at(&format!("sections.{}.items", list.name)));
    }
    fields.extend([
        custom_sections(lists),
        section_settings(),
        design::picture(),
        rich_text("notes")
            .at("metadata.notes")
            .about("Private notes, which are not printed."),
        design::design(),
    ]);
    fields
}

fn items(section: &Section) -> Field {
    let mut fields = (section.fields)();
    fields[0] = fields[0].clone().required();
    item_list(section.name, section.item, fields)
}

fn item_list(name: &str, item: &str, mut fields: Vec<Field>) -> Field {
    fields.extend([flag("hidden").about("Kept, but not printed."), item_id()]);
    // The keys of an item and their indentation, with room for a period's dates and a link.
    let frame_bytes = 50 * fields.len();
    list_of(
        name,
        Kind {
            frame_bytes,
            ..kind(item, fields)
        },
    )
}

fn item_id() -> Field {
    text("id")
        .when_unset(WhenUnset::Omitted)
        .about("Numbered in order if left out.")
}

fn description() -> Field {
    rich_text("description")
}

fn website() -> Field {
    group(
        "website",
        "website",
        vec![text("url"), text("label"), flag("inline_link")],
    )
}

fn level() -> Field {
    measure("level", 0.0, 5.0)
        .or(0_u32)
        .about("From 0, which shows none, to 5.")
}

/// `periods` turns these into the server's text and dates, and back.
fn period() -> Vec<Field> {
    vec![
        text("start")
            .within(Limit::YearOrMonth)
            .about("`YYYY` or `YYYY-MM`."),
        text("end")
            .within(Limit::YearMonthOrPresent)
            .about("`YYYY`, `YYYY-MM` or `present`."),
        text("period").about("Free text in place of `start` and `end`, such as `Summer 2019`."),
        stray_dates(),
    ]
}

/// Something that has a title, a source and one date.
fn dated_item(source: &str) -> Vec<Field> {
    let date = text("date").about("`YYYY`, `YYYY-MM` or free text.");
    vec![
        text("title"),
        text(source),
        date,
        stray_dates(),
        website(),
        description(),
    ]
}

/// Stored dates that say more than the other fields can.
fn stray_dates() -> Field {
    field("stray_dates", Type::Json).read_only()
}

fn roles() -> Field {
    let fields = [
        vec![text("position")],
        period(),
        vec![description(), item_id()],
    ]
    .concat();
    list_of(
        "roles",
        Kind {
            frame_bytes: 380,
            ..kind("role", fields)
        },
    )
    .about("The posts held with this employer.")
}

/// What every section has beside its content.
fn frame(icon: &str) -> Vec<Field> {
    vec![
        text("title").about("In place of the usual heading."),
        flag("hidden"),
        text("icon").or(icon),
        number("columns")
            .within(Limit::WholeRange(1.0, 6.0))
            .or(1_u32),
        flag("show_heading")
            .or(true)
            .since(6)
            .when_unset(WhenUnset::Omitted),
        flag("keep_together"),
        flag("start_on_new_page"),
    ]
}

fn section_settings() -> Field {
    let mut sections = vec![group("summary", "section", frame("article"))];
    for section in SECTIONS {
        let mut fields = frame(section.icon);
        if section.name == "skills" {
            let layouts = [
                word("layout", &["default", "inline"]).or("default"),
                word("keyword_layout", &["inline", "list"]).or("inline"),
            ];
            fields.extend(layouts.map(|field| field.since(6).when_unset(WhenUnset::Omitted)));
        }
        sections.push(group(section.name, "section", fields));
    }
    group("sections", "set of sections", sections).about("Each section's title and settings.")
}

/// The server keeps every custom section's `items` under that one key. Here they go by their
/// section's name, so that each list has one kind of item; `resume_json` moves them.
fn custom_sections(mut lists: Vec<Field>) -> Field {
    lists.push(item_list(
        "summary",
        "paragraph",
        vec![rich_text("content")],
    ));
    let types: Vec<_> = lists.iter().map(|list| list.name.as_str()).collect();
    let mut fields = frame("");
    fields.extend([
        word("type", &types).about("Needed only if the section has no items."),
        text("id")
            .about("What `design.layout.pages` calls it; `custom-1`, `custom-2`… if left out."),
    ]);
    fields.extend(
        lists
            .into_iter()
            .map(|list| list.when_unset(WhenUnset::Omitted)),
    );
    // Only 5.2 keeps a letter in a resume. Version 6 takes it out, so no fixture writes one.
    let letter = item_list(
        "cover_letter",
        "letter in a resume",
        vec![rich_text("recipient"), rich_text("content")],
    );
    fields.push(letter.at("cover-letter").read_only());
    list_of(
        "custom_sections",
        Kind {
            frame_bytes: 320,
            ..kind("custom section", fields)
        },
    )
    .about("Further sections, each with one list named as a usual section is.")
}
