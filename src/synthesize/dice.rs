//! Chance that is the same on every machine, and the names made from it.

use std::ops::RangeInclusive;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};
use unicode_normalization::UnicodeNormalization;

use super::words::{FAMILY_NAMES, GIVEN_NAMES, NAME_ENDS, NAME_STARTS, TRADES};

pub(super) struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn roll(&mut self, range: RangeInclusive<i64>) -> i64 {
        self.0.random_range(range)
    }

    pub fn count(&mut self, range: RangeInclusive<usize>) -> usize {
        self.0.random_range(range)
    }

    pub fn percent(&mut self, chance: i64) -> bool {
        self.roll(1..=100) <= chance
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.count(0..=choices.len() - 1)]
    }

    /// One of `choices`, if there are any.
    pub fn any<'a, T>(&mut self, choices: &'a [T]) -> Option<&'a T> {
        (!choices.is_empty()).then(|| self.pick(choices))
    }

    pub fn shuffled<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<_> = items.into_iter().collect();
        items.shuffle(&mut self.0);
        items
    }

    pub fn place_name(&mut self) -> String {
        format!("{}{}", self.pick(NAME_STARTS), self.pick(NAME_ENDS))
    }

    pub fn company(&mut self) -> String {
        format!("{} {}", self.place_name(), self.pick(TRADES))
    }

    /// A name one vowel away.
    pub fn near_name(&mut self, company: &str) -> String {
        let first_word = company.split(' ').next().unwrap_or_default();
        let vowels: Vec<_> = first_word
            .match_indices(['a', 'e', 'i', 'o', 'u', 'y'])
            .map(|(at, _)| at)
            .collect();
        let at = *self.pick(&vowels);
        format!(
            "{}{}{}",
            &company[..at],
            self.pick(&["a", "e", "i", "o", "y"]),
            &company[at + 1..]
        )
    }

    pub fn person(&mut self) -> String {
        format!("{} {}", self.pick(GIVEN_NAMES), self.pick(FAMILY_NAMES))
    }

    /// From the range that North America keeps for fiction.
    pub fn phone(&mut self) -> String {
        format!("+1 {} 555 01{:02}", self.roll(201..=989), self.roll(0..=99))
    }
}

/// Lower-case ASCII words, joined by `separator`.
pub(super) fn handle(name: &str, separator: &str) -> String {
    let words = name.split(' ').map(|word| {
        word.nfd()
            .filter(char::is_ascii_alphanumeric)
            .collect::<String>()
            .to_lowercase()
    });
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(separator)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_near_name_can_have_near_names_of_its_own() {
        let (mut dice, mut name) = (super::Dice::new(1), "Grünwell Labs".to_owned());
        for _ in 0..100 {
            let next = dice.near_name(&name);
            assert!(strsim::levenshtein(&name, &next) <= 1 && next.ends_with(" Labs"));
            name = next;
        }
    }
}
