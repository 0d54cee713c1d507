//! How a resume looks: its picture, template, layout, colours, type and styles.

use std::sync::Arc;

use super::{SECTIONS, decimal, field, flag, group, kind, list_of, measure, number, text, word};
use crate::record::{Field, Kind, Label, Limit, Record, Type, Value, WhenUnset};

pub(crate) const DEFAULT_TEMPLATE: &str = "onyx";

const TEMPLATES: &[&str] = &[
    "azurill",
    "bronzor",
    "chikorita",
    "ditgar",
    "ditto",
    "gengar",
    "glalie",
    "kakuna",
    "lapras",
    "leafish",
    "meowth",
    "onyx",
    "pikachu",
    "rhyhorn",
    "scizor",
];
const WEIGHTS: &[&str] = &[
    "100", "200", "300", "400", "500", "600", "700", "800", "900",
];
const LEVEL_SHAPES: &[&str] = &[
    "hidden",
    "circle",
    "square",
    "rectangle",
    "rectangle-full",
    "progress-bar",
    "icon",
];
const UNBOUNDED: f64 = f64::INFINITY;

pub(super) fn picture() -> Field {
    let shade = "rgba(0, 0, 0, 0.5)";
    let fields = vec![
        text("url"),
        flag("hidden"),
        word("fit", &["cover", "contain"]).or("cover").since(6),
        measure("size", 32.0, 512.0).or(80_u32),
        measure("rotation", 0.0, 360.0).or(0_u32),
        measure("aspect_ratio", 0.5, 2.5).or(1_u32),
        measure("border_radius", 0.0, 100.0).or(0_u32),
        text("border_color").or(shade),
        measure("border_width", 0.0, UNBOUNDED).or(0_u32),
        text("shadow_color").or(shade),
        measure("shadow_width", 0.0, UNBOUNDED).or(0_u32),
    ];
    group("picture", "picture", fields)
}

pub(super) fn design() -> Field {
    let colors = vec![
        text("primary").or("rgba(30, 64, 175, 1)"),
        text("text").or("rgba(0, 0, 0, 1)"),
        text("background").or("rgba(255, 255, 255, 1)"),
    ];
    let level = vec![
        word("type", LEVEL_SHAPES).or("circle"),
        text("icon").or("star"),
    ];
    let typography = vec![
        font("body", 10, "400"),
        font("heading", 14, "600"),
        omitted(flag("hyphenation")).since(6),
    ];
    let fields = vec![
        word("template", TEMPLATES).or(DEFAULT_TEMPLATE),
        layout(),
        page(),
        group("colors", "set of colors", colors).at("design.colors"),
        group("level", "level style", level).at("design.level"),
        group("typography", "typography", typography),
        style_rules(),
        stylesheet(),
    ];
    group("design", "design", fields)
        .at("metadata")
        .about("The template and its settings.")
}

fn omitted(field: Field) -> Field {
    field.when_unset(WhenUnset::Omitted)
}

fn layout() -> Field {
    let page_fields = vec![
        flag("full_width"),
        text("main").list(),
        text("sidebar").list(),
    ];
    let page_kind = Kind {
        frame_bytes: 140,
        ..kind("page", page_fields)
    };
    let page_kind = Arc::new(Kind {
        label: Label::Fields(Vec::new(), ""),
        ..page_kind
    });
    let mut main = vec!["summary"];
    let mut sidebar = Vec::new();
    for section in SECTIONS {
        if section.in_sidebar {
            sidebar.push(section.name)
        } else {
            main.push(section.name)
        }
    }
    let one_page = Record::new(&page_kind)
        .with("main", Value::list(main))
        .with("sidebar", Value::list(sidebar));
    let fields = vec![
        measure("sidebar_width", 10.0, 50.0).or(35_u32),
        omitted(text("sidebar_side")).since(6),
        field("pages", Type::Record(page_kind))
            .list()
            .or(Value::list([one_page]))
            .about("The sections on each page, by name or id. If left out, all on one page."),
    ];
    group("layout", "layout", fields)
}

fn page() -> Field {
    let fields = vec![
        word("format", &["a4", "letter", "free-form"]).or("a4"),
        text("locale").or("en-US"),
        // With `iso`, 6 prints a period just as we write it for 5.2.
        word("date_format", &["short", "long", "numeric", "iso"])
            .or("iso")
            .since(6),
        measure("gap_x", 0.0, UNBOUNDED).or(4_u32),
        measure("gap_y", 0.0, UNBOUNDED).or(6_u32),
        measure("margin_x", 0.0, 100.0).or(14_u32),
        measure("margin_y", 0.0, 100.0).or(12_u32),
        flag("hide_link_underline"),
        flag("hide_icons"),
        flag("hide_section_icons").or(true),
    ];
    group("page", "page setup", fields)
}

fn font(name: &str, size: u32, weight: &str) -> Field {
    let fields = vec![
        text("font_family").or("IBM Plex Serif"),
        word("font_weights", WEIGHTS)
            .list()
            .or(Value::list([weight])),
        measure("font_size", 6.0, 24.0).or(size),
        measure("line_height", 0.5, 4.0).or(decimal(1.5)),
    ];
    group(name, "font", fields)
}

fn stylesheet() -> Field {
    let fields = vec![
        // A new resume on 5.2 has this line and no rules.
        Field {
            blank: Some("@version 1;\n".into()),
            ..text("css")
                .at("source.text")
                .within(Limit::Bytes(128 * 1024))
        },
        word("mode", &["semantic", "legacy"]).or("semantic"),
        number("language_version")
            .at("source.languageVersion")
            .within(Limit::WholeRange(1.0, UNBOUNDED))
            .or(1_u32),
    ];
    omitted(group("stylesheet", "stylesheet", fields))
}

fn style_rules() -> Field {
    let mut section_types: Vec<_> = SECTIONS.iter().map(|section| section.name).collect();
    section_types.extend(["summary", "cover-letter"]);
    let target = vec![
        word("scope", &["global", "sectionType", "sectionId"]).or("global"),
        omitted(word("section_type", &section_types)),
        omitted(text("section_id")),
    ];
    let style = Arc::new(kind("style", style()));
    let slots = "section heading item text secondary_text link icon level rich_paragraph rich_list \
        rich_list_item_row rich_list_item_content rich_link rich_bold rich_mark";
    let slots = slots
        .split(' ')
        .map(|slot| omitted(field(slot, Type::Group(style.clone()))))
        .collect();
    let fields = vec![
        text("label"),
        flag("enabled").or(true),
        group("target", "style target", target),
        group("slots", "set of styles", slots).required(),
        text("id").required(),
    ];
    list_of(
        "style_rules",
        Kind {
            frame_bytes: 400,
            ..kind("style rule", fields)
        },
    )
}

fn style() -> Vec<Field> {
    let lines = &["solid", "dashed", "dotted"];
    let mut fields = vec![
        text("color"),
        text("background_color"),
        text("border_color"),
        text("text_decoration_color"),
        measure("opacity", 0.0, 1.0),
        measure("font_size", 6.0, 48.0),
        word("font_weight", WEIGHTS),
        word("font_style", &["normal", "italic"]),
        measure("line_height", 0.5, 4.0),
        measure("letter_spacing", -16.0, 16.0),
        word("text_decoration", &["none", "underline", "line-through"]),
        word("text_decoration_style", lines),
        word("text_align", &["left", "center", "right", "justify"]),
        word(
            "text_transform",
            &["none", "uppercase", "lowercase", "capitalize"],
        ),
        word("border_style", lines),
        measure("border_width", 0.0, UNBOUNDED),
        measure("border_radius", 0.0, UNBOUNDED),
    ];
    let spacings = "padding padding_top padding_right padding_bottom padding_left \
        margin_top margin_right margin_bottom margin_left row_gap column_gap";
    fields.extend(spacings.split(' ').map(|name| measure(name, -72.0, 72.0)));
    fields.into_iter().map(omitted).collect()
}
