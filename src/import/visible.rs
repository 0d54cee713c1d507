//! Text without the tags and escapes that can stand inside an address or a number, and the way back.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

/// An inline tag that holds no text of its own, an escaped space, or an escaped `@`.
static DISGUISE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?ix)
        (?<tag> </a> | </?(?:strong|b|em|i|u|s|mark|code|span) (?:\s(?:style|class|data-color)="[^"@]*")* > )
        | (?<space> &nbsp; | &\#160; | &\#xa0; )
        | &\#64; | &\#x40; | &commat; | %40"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub(super) struct Visible<'a> {
    stored: &'a str,
    pub text: String,
    /// For each byte of `text`, what it stands for in `stored`.
    sources: Vec<Range<usize>>,
}

impl<'a> Visible<'a> {
    pub fn of(stored: &'a str) -> Self {
        let mut visible = Self {
            stored,
            text: String::new(),
            sources: Vec::new(),
        };
        let mut copied = 0;
        for found in DISGUISE.captures_iter(stored) {
            let place = found.get_match().range();
            visible.copy(copied..place.start);
            copied = place.end;
            if found.name("tag").is_none() {
                visible.text.push(if found.name("space").is_some() {
                    ' '
                } else {
                    '@'
                });
                visible.sources.push(place);
            }
        }
        visible.copy(copied..stored.len());
        visible
    }

    fn copy(&mut self, place: Range<usize>) {
        self.text += &self.stored[place.clone()];
        self.sources.extend(place.map(|byte| byte..byte + 1));
    }

    /// The stored text with places of the visible one replaced. They are in order, and may overlap.
    pub fn replace(
        &self,
        places: Vec<Range<usize>>,
        mut replacement: impl FnMut(Range<usize>) -> String,
    ) -> String {
        let mut result = String::new();
        let mut copied = 0;
        for place in places {
            let start = self.sources[place.start].start.max(copied);
            result += &self.stored[copied..start];
            copied = self.sources[place.end - 1].end;
            result += &replacement(place);
            // Tags inside it stay, since their other halves may be outside.
            for found in DISGUISE.captures_iter(&self.stored[start..copied]) {
                result += found.name("tag").map_or("", |tag| tag.as_str());
            }
        }
        result + &self.stored[copied..]
    }
}
