//! Whether one change is the one that an author described.

use std::collections::BTreeMap;

use super::format::NewValue;
use crate::{
    record::{Change, ChangeValue, Mark, RichText},
    world::Semantics,
};

#[derive(Clone, Debug)]
pub(crate) enum Test {
    /// A single value is a list of one. If the field holds rich text, `rich_text` says which markup it needs.
    Becomes {
        items: Vec<String>,
        rich_text: Option<RichText>,
    },
    /// Within the text, or within each item of a list.
    Replaces {
        old: String,
        new: String,
    },
    /// Neighbouring items of a list give way to others.
    ReplacesItems {
        old: Vec<String>,
        new: Vec<String>,
    },
    Gains(Vec<String>),
    Removed,
}

impl Test {
    pub(super) fn becomes(value: &NewValue, semantics: &dyn Semantics) -> Self {
        match value {
            NewValue::Text(text) if text.is_empty() => Self::Becomes {
                items: Vec::new(),
                rich_text: None,
            },
            NewValue::Text(text) => Self::Becomes {
                items: vec![text.clone()],
                rich_text: semantics.rich_text(text),
            },
            NewValue::List(items) => Self::Becomes {
                items: items.clone(),
                rich_text: None,
            },
            NewValue::Html { html } => Self::Becomes {
                items: vec![html.clone()],
                rich_text: Some(RichText::new(html.as_str())),
            },
        }
    }

    pub(super) fn replaces(texts: &[String]) -> Option<Self> {
        let [old, new] = texts else { return None };
        Some(Self::Replaces {
            old: old.clone(),
            new: new.clone(),
        })
    }

    pub(super) fn passes(&self, change: &Change) -> bool {
        let before = items(&change.before);
        let after = items(&change.after);
        match (self, after) {
            (
                Self::Becomes {
                    rich_text: Some(wanted),
                    ..
                },
                [ChangeValue::RichText(found)],
            ) => wanted.text() == found.text() && wanted.marks() == found.marks(),
            (Self::Becomes { items, .. }, _) => are(after, items),
            (Self::Replaces { old, new }, _) => {
                before.len() == after.len()
                    && !after.is_empty()
                    && before
                        .iter()
                        .zip(after)
                        .all(|(before, after)| has_replaced(before, after, old, new))
            }
            (Self::ReplacesItems { old, new }, _) => {
                with_items_replaced(before, old, new).is_some_and(|items| are(after, &items))
            }
            (Self::Gains(texts), [ChangeValue::Record(fields)]) if change.before.is_none() => {
                let is_item = change.path.last().is_some_and(|step| step.item.is_some());
                texts.iter().all(|text| any_field_has(fields, text))
                    && !(is_item && has_unasked_setting(fields, texts))
            }
            (Self::Gains(texts), _) => has_gained(before, after, texts),
            (Self::Removed, _) => after.is_empty(),
        }
    }
}

/// The values on one side of a change. An emptied editor leaves `<p></p>`, which is no value.
fn items(side: &Option<ChangeValue>) -> &[ChangeValue] {
    match side {
        Some(ChangeValue::RichText(rich)) if rich.text().is_empty() => &[],
        Some(ChangeValue::Text(text)) if text.is_empty() => &[],
        Some(value) => value.items(),
        None => &[],
    }
}

/// Whether a single value is the one that an author wrote.
fn is(value: &ChangeValue, written: &str) -> bool {
    match value {
        ChangeValue::Text(text) | ChangeValue::Json(text) => **text == *written,
        ChangeValue::Link(label) => label == written,
        ChangeValue::RichText(rich) => rich.text() == written,
        ChangeValue::Number(number) => written.parse() == Ok(*number),
        ChangeValue::Flag(flag) => written.to_lowercase().parse() == Ok(*flag),
        ChangeValue::Day(day) => written.parse() == Ok(*day),
        ChangeValue::Moment(moment) => written.parse() == Ok(*moment),
        ChangeValue::Record(_) | ChangeValue::List(_) => false,
    }
}

fn are(values: &[ChangeValue], written: &[String]) -> bool {
    values.len() == written.len()
        && values
            .iter()
            .zip(written)
            .all(|(value, text)| is(value, text))
}

fn has_replaced(before: &ChangeValue, after: &ChangeValue, old: &str, new: &str) -> bool {
    match (before, after) {
        (ChangeValue::RichText(before), ChangeValue::RichText(after)) => {
            before.text().contains(old)
                && before.text().replace(old, new) == after.text()
                && keeps_markup(before, after, old, new)
        }
        (ChangeValue::Record(_), _) => false,
        _ => is(after, &before.to_string().replace(old, new)),
    }
}

/// Whether each mark is still there, on the same words.
fn keeps_markup(before: &RichText, after: &RichText, old: &str, new: &str) -> bool {
    let earlier = before.marks();
    let later = after.marks();
    earlier.len() == later.len()
        && earlier.iter().zip(&later).all(|(earlier, later)| {
            let words = &before.text()[earlier.span.clone()];
            let has_same_words = words.replace(old, new) == after.text()[later.span.clone()];
            earlier.tag == later.tag
                && later.attributes == attributes_after(earlier, words, old, new)
                && (has_same_words || cuts_through(earlier, before.text(), old))
        })
}

/// A link that shows its own address must follow its words. Any other mark stays as it is.
fn attributes_after(mark: &Mark, words: &str, old: &str, new: &str) -> BTreeMap<String, String> {
    let mut attributes = mark.attributes.clone();
    if let Some(address) = attributes.get_mut("href")
        && words.contains(old)
        && words.contains(['.', '@'])
        && address.contains(words)
    {
        *address = address.replace(words, &words.replace(old, new));
    }
    attributes
}

/// Whether a mark starts or ends inside the replaced text, so that nothing says which words it should cover now.
fn cuts_through(mark: &Mark, text: &str, old: &str) -> bool {
    text.match_indices(old).any(|(start, _)| {
        let inside = start + 1..start + old.len();
        inside.contains(&mark.span.start) || inside.contains(&mark.span.end)
    })
}

fn with_items_replaced(
    before: &[ChangeValue],
    old: &[String],
    new: &[String],
) -> Option<Vec<String>> {
    let start = before.windows(old.len()).position(|run| are(run, old))?;
    let mut items: Vec<_> = before.iter().map(ToString::to_string).collect();
    items.splice(start..start + old.len(), new.iter().cloned());
    Some(items)
}

/// Whether a list is what it was, and each of `texts` that it lacked, in any order.
fn has_gained(before: &[ChangeValue], after: &[ChangeValue], texts: &[String]) -> bool {
    let mut added: Vec<_> = after.iter().collect();
    for kept in before {
        let Some(index) = added.iter().position(|value| *value == kept) else {
            return false;
        };
        added.remove(index);
    }
    for text in texts
        .iter()
        .filter(|text| !before.iter().any(|value| is(value, text)))
    {
        let Some(index) = added.iter().position(|value| is(value, text)) else {
            return false;
        };
        added.remove(index);
    }
    added.is_empty()
}

/// A flag that is set goes by its name, as in `gains: [Welsh, hidden]`.
fn any_field_has(fields: &[(String, ChangeValue)], text: &str) -> bool {
    fields.iter().any(|(name, value)| match value {
        ChangeValue::Flag(_) if name == text => true,
        _ => has(value, text),
    })
}

fn has(value: &ChangeValue, text: &str) -> bool {
    match value {
        ChangeValue::Record(fields) => any_field_has(fields, text),
        ChangeValue::List(items) => items.iter().any(|item| has(item, text)),
        single => is(single, text),
    }
}

/// A new item that is hidden, or that links somewhere, is more than a request for an item asks for.
fn has_unasked_setting(fields: &[(String, ChangeValue)], texts: &[String]) -> bool {
    fields.iter().any(|field| {
        let is_setting = matches!(field.1, ChangeValue::Flag(_) | ChangeValue::Record(_));
        is_setting
            && !texts
                .iter()
                .any(|text| any_field_has(std::slice::from_ref(field), text))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{record::PathStep, scenario::format_1};

    fn change(before: Option<ChangeValue>, after: ChangeValue) -> Change {
        let path = vec![PathStep {
            field: "any".into(),
            item: Some("item".into()),
        }];
        Change {
            kind: "resume".into(),
            record: "Main".into(),
            path,
            before,
            after: Some(after),
        }
    }

    fn list(items: &[&str]) -> ChangeValue {
        ChangeValue::List(
            items
                .iter()
                .map(|item| ChangeValue::Text((*item).into()))
                .collect(),
        )
    }

    fn rich(html: &str) -> ChangeValue {
        ChangeValue::RichText(RichText::new(html).into())
    }

    fn gains(texts: &[&str]) -> Test {
        Test::Gains(texts.iter().map(|text| (*text).into()).collect())
    }

    #[test]
    fn one_keyword_with_a_comma_is_not_two() {
        let one = change(Some(list(&["SQL"])), list(&["SQL", "a, b"]));
        let two = change(Some(list(&["SQL"])), list(&["b", "SQL", "a"]));
        assert!(gains(&["a", "b"]).passes(&two) && !gains(&["a", "b"]).passes(&one));
        assert!(gains(&["a, b"]).passes(&one) && !gains(&["a, b"]).passes(&two));
        assert!(!gains(&["a"]).passes(&two));
    }

    #[test]
    fn a_replacement_keeps_the_markup_around_it() {
        let test = Test::Replaces {
            old: "20 percent".into(),
            new: "25 percent".into(),
        };
        let before = || Some(rich("<p><b>Cut</b> costs by <em>20</em> percent</p>"));
        assert!(test.passes(&change(
            before(),
            rich("<p><strong>Cut</strong> costs by <em>25</em> percent</p>")
        )));
        for wrong in [
            "<p>Cut costs by <em>25</em> percent</p>",
            "<p>Cut <b>costs</b> by <em>25</em> percent</p>",
        ] {
            assert!(!test.passes(&change(before(), rich(wrong))), "{wrong}");
        }
    }

    #[test]
    fn a_link_that_shows_its_address_is_replaced_with_it() {
        let test = Test::Replaces {
            old: "old.test".into(),
            new: "new.test".into(),
        };
        let link = |address, words| rich(&format!("<a href='https://{address}'>{words}</a>"));
        let before = || Some(link("old.test", "old.test"));
        assert!(test.passes(&change(before(), link("new.test", "new.test"))));
        assert!(!test.passes(&change(before(), link("old.test", "new.test"))));
        assert!(!test.passes(&change(Some(rich("<p>a</p>")), rich("<p>a</p><p></p>"))));
    }

    #[test]
    fn format_1_reads_words_alone() {
        let becomes = |text: &str| Test::Becomes {
            items: vec![text.into()],
            rich_text: None,
        };
        let replaces = Test::Replaces {
            old: "20".into(),
            new: "25".into(),
        };
        let text = |text: &str| ChangeValue::Text(text.into());
        let cut = || rich("<p>Cut 20</p>");
        for (test, before, right, wrong) in [
            (
                replaces,
                cut(),
                rich("<p>Cut <b>25</b></p>"),
                rich("<p>Cut <b>20</b></p>"),
            ),
            (
                becomes("a b"),
                cut(),
                rich("<p>a<br>b</p>"),
                rich("<p>ab</p>"),
            ),
            (
                becomes("<p>hi</p>"),
                cut(),
                rich("<p>hi</p>"),
                rich("<h1>hi</h1>"),
            ),
            (
                gains(&["Staff"]),
                text("Lead"),
                text("Lead, Staff"),
                text("Staff"),
            ),
        ] {
            let verdict =
                |after| format_1::verdict_on_text(&test, &change(Some(before.clone()), after));
            assert_eq!(
                [verdict(right), verdict(wrong)],
                [Some(true), Some(false)],
                "{test:?}"
            );
        }
    }

    #[test]
    fn rich_text_must_become_the_same_words_with_the_same_marks() {
        let test = Test::Becomes {
            items: Vec::new(),
            rich_text: Some(RichText::new(
                "<ul><li><p><strong>A</strong> b</p></li></ul><p></p>",
            )),
        };
        assert!(test.passes(&change(None, rich("<ul><li><b>A</b> b</li></ul>"))));
        for wrong in ["<p><b>A</b> b</p>", "<ul><li>A <b>b</b></li></ul>"] {
            assert!(!test.passes(&change(None, rich(wrong))), "{wrong}");
        }
    }

    #[test]
    fn a_new_item_is_hidden_only_if_that_is_asked_for() {
        let fields = vec![
            ("language".into(), ChangeValue::Text("Welsh".into())),
            ("hidden".into(), ChangeValue::Flag(true)),
        ];
        let hidden = change(None, ChangeValue::Record(fields));
        assert!(gains(&["Welsh", "hidden"]).passes(&hidden));
        assert!(!gains(&["Welsh"]).passes(&hidden));
    }
}
