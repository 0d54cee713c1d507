//! `.env`: reading its variables, and setting some of them while all else stays.

use std::{collections::HashMap, path::Path};

use secrecy::{ExposeSecret, SecretString};

use super::{Exit, Failure};
use crate::files::{read_text, write_privately};

const PATH: &str = ".env";
/// Stands in for `$` while the file is parsed: expansion would let a stranger's file copy the shell's keys.
const DOLLAR: &str = "\u{E024}";

pub(super) struct EnvFile {
    text: String,
    values: HashMap<String, SecretString>,
    /// Other programs' lines are none of our business, so this alone is no error.
    has_unreadable_line: bool,
}

impl EnvFile {
    /// Empty if there is none.
    pub fn read() -> Result<Self, Failure> {
        Self::read_in(Path::new(""))
    }

    /// The `.env` of another directory. Empty if there is none.
    pub fn read_in(directory: &Path) -> Result<Self, Failure> {
        let path = directory.join(PATH);
        if !path.is_file() {
            return Ok(Self::parse(String::new()));
        }
        Self::read_from(&path)
    }

    pub fn read_from(path: &Path) -> Result<Self, Failure> {
        Ok(Self::parse(read_text(path, 1)?))
    }

    pub fn parse(text: String) -> Self {
        let mut values = HashMap::new();
        let mut has_unreadable_line = false;
        let plain = text.replace('$', DOLLAR).replace("\r\n", "\n");
        for entry in dotenvy::from_read_iter(plain.as_bytes()) {
            match entry {
                Ok((name, value)) => drop(values.insert(name, value.replace(DOLLAR, "$").into())),
                // The parser's own message quotes the line, key and all.
                Err(_) => has_unreadable_line = true,
            }
        }
        Self {
            text,
            values,
            has_unreadable_line,
        }
    }

    pub fn get(&self, name: &str) -> Option<&SecretString> {
        self.values.get(name)
    }

    pub fn has_unreadable_line(&self) -> bool {
        self.has_unreadable_line
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values
            .iter()
            .map(|(name, value)| (name.as_str(), value.expose_secret()))
    }

    /// Every value that some program could read here. Other parsers take lines that ours refuses, or the first of two.
    pub fn possible_variables(&self) -> Vec<(&str, &str)> {
        let mut variables: Vec<_> = self.variables().collect();
        for line in self.text.lines() {
            if let Some((_, rest)) = line.split_once('=')
                && !line.trim_start().starts_with('#')
            {
                let uncommented = rest.split(" #").next().unwrap_or_default();
                variables.push((name_on(line), uncommented.trim().trim_matches(['"', '\''])));
            }
        }
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    fn exposed(&self, name: &str) -> Option<&str> {
        self.get(name).map(ExposeSecret::expose_secret)
    }

    /// The line, from 1, that means to set the variable, if the file could not all be parsed.
    pub fn doubtful_line(&self, name: &str) -> Option<usize> {
        let index = self.text.lines().position(|line| name_on(line) == name)?;
        self.has_unreadable_line.then_some(index + 1)
    }

    /// The file with these variables added. A line that set one of them stays as a comment.
    pub fn with(&self, variables: &[(&str, &str)]) -> Result<Self, Failure> {
        let mut changed = variables.to_vec();
        changed.retain(|(name, value)| self.exposed(name) != Some(value));
        let is_changed = |name: &str| changed.iter().any(|(changed, _)| *changed == name);
        let line_end = if self.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        };

        let mut theirs = String::new();
        for line in self.text.split_inclusive('\n') {
            if is_changed(name_on(line)) {
                theirs += "# ";
            }
            theirs += line;
        }
        if !theirs.is_empty() && !theirs.ends_with('\n') {
            theirs += line_end;
        }
        let mut ours = String::new();
        for (name, value) in &changed {
            ours += &format!("{name}={value}{line_end}");
        }
        // A lone quote, as in O'Brien, swallows every line below it.
        let edited = Self::parse(if self.has_unreadable_line {
            ours + &theirs
        } else {
            theirs + &ours
        });

        // A quote that runs over several lines may hold what only looks like a line of ours.
        let mut others = self.values.keys().filter(|name| !is_changed(name));
        match others.find(|name| edited.exposed(name) != self.exposed(name)) {
            None => Ok(edited),
            Some(name) => Err(Failure::new(
                Exit::Usage,
                format!(
                    "cannot add the new account's keys to .env without changing {name}; close each quote on the line where it opens"
                ),
            )),
        }
    }

    /// Refuses a `.env` that saving would destroy, such as a secrets manager's pipe.
    pub fn require_plain_file() -> Result<(), Failure> {
        let path = Path::new(PATH);
        if path.is_file() || !path.exists() {
            return Ok(());
        }
        Err(Failure::new(
            Exit::Usage,
            ".env is not a plain file, so it cannot hold the new account's keys; run this in another directory, with --suite",
        ))
    }

    /// Whole or not at all, and readable by its owner alone.
    pub fn save(&self) -> Result<(), Failure> {
        write_privately(Path::new(PATH), &self.text)?;
        Ok(())
    }
}

/// The variable that a line sets, or means to.
fn name_on(line: &str) -> &str {
    let mut words = line
        .split(['=', ':', ' ', '\t', '\r', '\n'])
        .filter(|word| !word.is_empty());
    match words.next() {
        Some("export") => words.next().unwrap_or_default(),
        first => first.unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::EnvFile;

    fn edited(text: &str) -> Option<String> {
        let file = EnvFile::parse(text.into());
        let edited = file.with(&[("URL", "http://[::1]:3"), ("KEY", "new")]);
        edited.ok().map(|file| file.text)
    }

    #[test]
    fn other_lines_stay_and_a_replaced_one_becomes_a_comment() {
        assert_eq!(edited("").unwrap(), "URL=http://[::1]:3\nKEY=new\n");
        assert_eq!(
            edited("# KEY=older\r\n  export KEY = 'old'\r\nURL=\"http://[::1]:3\"\r\nKEY_2=$HOME")
                .unwrap(),
            "# KEY=older\r\n#   export KEY = 'old'\r\nURL=\"http://[::1]:3\"\r\nKEY_2=$HOME\r\nKEY=new\r\n"
        );
    }

    #[test]
    fn a_quote_over_several_lines_is_never_damaged() {
        assert!(edited("PEM=\"one\ntwo\"\n").is_some());
        assert_eq!(edited("TEXT=\"one\nKEY=two\nthree\"\n"), None);
        assert_eq!(
            edited("NAME=O'Brien\nKEY=old\n").unwrap(),
            "URL=http://[::1]:3\nKEY=new\nNAME=O'Brien\n# KEY=old\n"
        );
    }
}
