//! The schema of resume `data`, the blank document, and what the server rewrites in it.

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use super::{
    shape::{
        Coerce, ID, Issue, Key, Shape, TEXT, list, nullable, number, optional, required, whole,
    },
    store::text,
};

pub(super) const TEMPLATES: &[&str] = &[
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

/// Each section with its icon, the key that its items must fill, and their other keys.
const SECTIONS: [(&str, &str, &str, &str); 12] = [
    (
        "profiles",
        "messenger-logo",
        "network",
        "icon iconColor username website",
    ),
    (
        "experience",
        "briefcase",
        "company",
        "position location period website description roles",
    ),
    (
        "education",
        "graduation-cap",
        "school",
        "degree area grade location period website description",
    ),
    (
        "projects",
        "code-simple",
        "name",
        "period website description",
    ),
    (
        "skills",
        "compass-tool",
        "name",
        "icon iconColor proficiency level keywords",
    ),
    ("languages", "translate", "language", "fluency level"),
    ("interests", "football", "name", "icon iconColor keywords"),
    (
        "awards",
        "trophy",
        "title",
        "awarder date website description",
    ),
    (
        "certifications",
        "certificate",
        "title",
        "issuer date website description",
    ),
    (
        "publications",
        "books",
        "title",
        "publisher date website description",
    ),
    (
        "volunteer",
        "hand-heart",
        "organization",
        "location period website description",
    ),
    (
        "references",
        "phone",
        "name",
        "position website phone description",
    ),
];

pub(super) static SHAPE: LazyLock<Shape> = LazyLock::new(|| shape(&|key, _| key));

/// Validation fills in every key that has a default, so the blank resume is the schema with defaults throughout.
pub(super) static BLANK: LazyLock<Arc<Value>> = LazyLock::new(|| {
    let mut blank = filled(&shape(&Key::or));
    blank["metadata"]["stylesheet"] =
        json!({ "mode": "semantic", "source": { "languageVersion": 1, "text": "" } });
    Arc::new(blank)
});

fn filled(shape: &Shape) -> Value {
    match shape {
        Shape::Object(keys) => keys
            .iter()
            .filter(|key| key.required || key.default.is_some())
            .map(|key| {
                (
                    key.name,
                    key.default.clone().unwrap_or_else(|| filled(&key.shape)),
                )
            })
            .collect(),
        Shape::List(..) => json!([]),
        Shape::Flag => json!(false),
        Shape::Number { least, .. } => json!(*least as i64),
        _ => json!(""),
    }
}

fn texts(names: &'static str) -> Vec<Key> {
    names.split(' ').map(|name| required(name, TEXT)).collect()
}

fn flags(names: &'static str) -> Vec<Key> {
    names
        .split(' ')
        .map(|name| required(name, Shape::Flag))
        .collect()
}

fn object<const N: usize>(parts: [Vec<Key>; N]) -> Shape {
    Shape::Object(parts.concat())
}

fn item_keys(names: &'static str) -> Vec<Key> {
    let dates = || {
        optional(
            "dates",
            Shape::Object(vec![
                nullable("start", TEXT).or(Value::Null),
                nullable("end", TEXT).or(Value::Null),
                required("present", Shape::Flag).or(false),
                optional("raw", TEXT),
            ]),
        )
    };
    let key = |name| match name {
        "website" => {
            vec![required(
                name,
                object([
                    texts("url label"),
                    vec![required("inlineLink", Shape::Flag).or(false)],
                ]),
            )]
        }
        "level" => vec![required(name, number(0.0, 5.0)).or(0)],
        "keywords" => vec![required(name, list(TEXT)).or(json!([]))],
        "roles" => vec![
            required(
                name,
                list(Shape::Object(item_keys("id position period description"))),
            )
            .or(json!([])),
        ],
        "iconColor" => vec![required(name, TEXT).or("")],
        "period" | "date" => vec![required(name, TEXT), dates()],
        _ => texts(name),
    };
    names.split(' ').flat_map(key).collect()
}

/// `blank` is given each key whose value in a blank resume is not its type's zero.
fn shape(blank: &dyn Fn(Key, Value) -> Key) -> Shape {
    let set = |name, shape, value: Value| blank(required(name, shape), value);
    let frame = |icon: &str| {
        let keys = vec![
            set("icon", TEXT, json!(icon)),
            required("columns", whole(1.0, 6.0)),
            required("showHeading", Shape::Flag).or(true),
        ];
        [
            texts("title"),
            keys,
            flags("hidden keepTogether startOnNewPage"),
        ]
        .concat()
    };
    let section = |(name, icon, main, others): (&'static str, &str, &'static str, &'static str)| {
        let item = object([
            texts("id"),
            flags("hidden"),
            vec![required(main, ID)],
            item_keys(others),
        ]);
        let layouts = [
            required("layout", Shape::OneOf(&["default", "inline"])).or("default"),
            required("keywordLayout", Shape::OneOf(&["inline", "list"])).or("inline"),
        ];
        required(
            name,
            object([
                frame(icon),
                vec![required("items", list(item))],
                if name == "skills" {
                    layouts.into()
                } else {
                    Vec::new()
                },
            ]),
        )
    };
    let colour = |name, rgba: &str| set(name, TEXT, json!(format!("rgba({rgba})")));
    let font = |name, size: u8, weights: Value| {
        let weight = Shape::OneOf(&[
            "100", "200", "300", "400", "500", "600", "700", "800", "900",
        ]);
        required(
            name,
            Shape::Object(vec![
                set("fontFamily", TEXT, json!("IBM Plex Serif")),
                set("fontWeights", list(weight), weights),
                set("fontSize", number(6.0, 24.0), json!(size)),
                set("lineHeight", number(0.5, 4.0), json!(1.5)),
            ]),
        )
    };
    let positive = || number(0.0, f64::MAX);
    let picture = vec![
        required("fit", Shape::OneOf(&["cover", "contain"])).or("cover"),
        set("size", number(32.0, 512.0), json!(80)),
        required("rotation", number(0.0, 360.0)),
        set("aspectRatio", number(0.5, 2.5), json!(1)),
        required("borderRadius", number(0.0, 100.0)),
        colour("borderColor", "0, 0, 0, 0.5"),
        required("borderWidth", positive()),
        colour("shadowColor", "0, 0, 0, 0.5"),
        required("shadowWidth", positive()),
    ];
    let first_page = json!([{
        "fullWidth": false,
        "main": ["profiles", "summary", "education", "experience", "projects", "volunteer", "references"],
        "sidebar": ["skills", "certifications", "awards", "languages", "interests", "publications"],
    }]);
    let layout = vec![
        set("sidebarWidth", number(10.0, 50.0), json!(35)),
        optional("sidebarSide", TEXT),
        set(
            "pages",
            list(object([
                flags("fullWidth"),
                vec![
                    required("main", list(TEXT)),
                    required("sidebar", list(TEXT)),
                ],
            ])),
            first_page,
        ),
    ];
    let page = vec![
        set("gapX", positive(), json!(4)),
        set("gapY", positive(), json!(6)),
        set("marginX", number(0.0, 100.0), json!(14)),
        set("marginY", number(0.0, 100.0), json!(12)),
        set(
            "format",
            Shape::OneOf(&["a4", "letter", "free-form"]),
            json!("a4"),
        ),
        set("locale", TEXT, json!("en-US")),
        required(
            "dateFormat",
            Shape::OneOf(&["short", "long", "numeric", "iso"]),
        )
        .or("short"),
        set("hideSectionIcons", Shape::Flag, json!(true)),
    ];
    let design = vec![
        required(
            "level",
            Shape::Object(vec![
                set("icon", TEXT, json!("star")),
                set("type", TEXT, json!("circle")),
            ]),
        ),
        required(
            "colors",
            Shape::Object(vec![
                colour("primary", "220, 38, 38, 1"),
                colour("text", "0, 0, 0, 1"),
                colour("background", "255, 255, 255, 1"),
            ]),
        ),
    ];
    let metadata = vec![
        set("template", Shape::OneOf(TEMPLATES), json!("onyx")),
        required("layout", Shape::Object(layout)),
        required("page", object([page, flags("hideLinkUnderline hideIcons")])),
        required("design", Shape::Object(design)),
        required(
            "typography",
            Shape::Object(vec![
                font("body", 10, json!(["400", "500"])),
                font("heading", 14, json!(["600"])),
                optional("hyphenation", Shape::Flag),
            ]),
        ),
        required("notes", TEXT),
        required("styleRules", list(Shape::AnyObject)).or(json!([])),
        optional("stylesheet", Shape::AnyObject),
        optional("check", Shape::Any),
    ];
    let links = vec![
        required("website", Shape::Object(texts("url label"))),
        required(
            "customFields",
            list(Shape::Object(texts("id icon text link"))),
        ),
    ];
    Shape::Object(vec![
        required("picture", object([flags("hidden"), texts("url"), picture])),
        required(
            "basics",
            object([texts("name headline email phone location"), links]),
        ),
        required("summary", object([frame("article"), texts("content")])),
        required("sections", Shape::Object(SECTIONS.map(section).into())),
        required("customSections", list(Shape::AnyObject)),
        required("metadata", Shape::Object(metadata)),
    ])
}

/// Validates `data` and makes it what the server would store.
pub(super) fn conform(data: &mut Value) -> Vec<Issue> {
    let mut issues = SHAPE.conform(data, Coerce::Yes);
    if !issues.is_empty() {
        return issues;
    }
    if data["sections"]["skills"]["layout"] == "inline" {
        data["sections"]["skills"]["columns"] = json!(1);
    }
    let format = text(&data["metadata"]["page"], "dateFormat").to_owned();
    for (section, ..) in SECTIONS {
        let path = [json!("sections"), json!(section), json!("items")];
        print_periods(
            &mut data["sections"][section]["items"],
            &path,
            &format,
            &mut issues,
        );
    }
    let custom_sections = data["customSections"].as_array_mut().into_iter().flatten();
    for (index, section) in custom_sections.enumerate() {
        if let Some(items) = section.get_mut("items") {
            let path = [json!("customSections"), json!(index), json!("items")];
            print_periods(items, &path, &format, &mut issues);
        }
    }
    issues
}

/// Overwrites the period or date of each item, and of each role in it, with what its `dates` say.
fn print_periods(items: &mut Value, path: &[Value], format: &str, issues: &mut Vec<Issue>) {
    for (index, item) in items.as_array_mut().into_iter().flatten().enumerate() {
        let Some(key) = ["period", "date"]
            .into_iter()
            .find(|key| item.get(key).is_some())
        else {
            continue;
        };
        if item.get("dates").is_none() {
            item["dates"] = parse_period(text(item, key));
        }
        match print_period(&item["dates"], format) {
            Some(period) => item[key] = json!(period),
            None => issues.push(Issue {
                code: "invalid_format",
                path: [path, &[json!(index), json!("dates")]].concat(),
                message: "Invalid input: expected YYYY or YYYY-MM".into(),
            }),
        }
        if let Some(roles) = item.get_mut("roles").filter(|roles| roles.get(0).is_some()) {
            print_periods(
                roles,
                &[path, &[json!(index), json!("roles")]].concat(),
                format,
                issues,
            );
        }
    }
}

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

fn print_month(date: &str, format: &str) -> Option<String> {
    let (year, month) = date
        .split_once('-')
        .map_or((date, None), |(year, month)| (year, Some(month)));
    (year.len() == 4 && year.bytes().all(|byte| byte.is_ascii_digit())).then_some(())?;
    let Some(month) = month else {
        return Some(year.to_owned());
    };
    let name = MONTHS.get(
        month
            .parse::<usize>()
            .ok()
            .filter(|_| month.len() == 2)?
            .checked_sub(1)?,
    )?;
    Some(match format {
        "long" => format!("{name} {year}"),
        "numeric" => format!("{month}/{year}"),
        "iso" => date.to_owned(),
        _ => format!("{} {year}", &name[..3]),
    })
}

fn print_period(dates: &Value, format: &str) -> Option<String> {
    if let Some(raw) = dates["raw"].as_str() {
        return Some(raw.to_owned());
    }
    let end = |key: &str| dates[key].as_str().map(|date| print_month(date, format));
    let last = if dates["present"] == true {
        Some(Some("Present".to_owned()))
    } else {
        end("end")
    };
    Some(
        [end("start"), last]
            .into_iter()
            .flatten()
            .collect::<Option<Vec<_>>>()?
            .join(" – "),
    )
}

fn parse_period(period: &str) -> Value {
    let month = |text: &str| match text.trim().split_once(' ') {
        Some((name, year)) => print_month(
            &format!(
                "{year}-{:02}",
                MONTHS
                    .iter()
                    .position(|month| name.len() >= 3 && month.starts_with(name))?
                    + 1
            ),
            "iso",
        ),
        None => print_month(text.trim(), "iso"),
    };
    let (start, end) = period
        .split_once('–')
        .or(period.split_once(" - "))
        .unwrap_or((period, ""));
    let present = end.trim().eq_ignore_ascii_case("present");
    match (month(start), month(end)) {
        (Some(start), finish) if finish.is_some() || present || end.is_empty() => {
            json!({ "start": start, "end": finish, "present": present })
        }
        _ if period.is_empty() => json!({ "start": null, "end": null, "present": false }),
        _ => json!({ "start": null, "end": null, "present": false, "raw": period }),
    }
}
