//! Whether a stored run may go on, and with which settings.
//!
//! Its results must compare with the new ones, so a change that the user made is refused. A change of ours, in a default
//! or in the sandbox's tools, is only noted: the user could not undo it.

use std::fmt;

use serde_json::{Value, json};

use super::{Attempt, Choices, Policy, Run, RunError, Settings, toolbox::Toolbox};
use crate::{digest::digest, mcp::Tool};

/// The turn limit of scenarios in every release whose logs hold no [`Choices`].
const FIRST_SCENARIO_TURNS: u32 = 10;

/// How many read-only tools the sandbox had in those releases. A log with more began with flags that asked for them.
const FIRST_READ_ONLY_TOOLS: usize = 15;

/// Something that differs when a run is resumed, and does not stop it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Note {
    /// A setting that was not given comes from the log, and is not today's default.
    StoredSetting {
        /// As the log names it.
        name: &'static str,
        /// What the run goes on with.
        stored: u32,
        /// What a new run would have, if any.
        default: Option<u32>,
    },
    /// The sandbox's own tools have changed since the run began.
    CatalogChanged,
    /// The tools have changed, and the log is too old to show whether the sandbox or the user changed them.
    CatalogMayHaveChanged,
    /// The run began with a release that showed the model tools which are meant only for an app.
    AppToolsHidden,
    /// The server's instructions or resources differ from what the model was given when the run began.
    GuidanceChanged,
    /// A value is no longer passed as a secret, so the attempts that read redacted text are made again.
    FewerSecrets,
    /// A task has a new id. The log keeps the old one.
    Renamed {
        /// Its id in the log.
        stored: String,
        /// Its id now.
        now: String,
    },
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StoredSetting { name, stored, default } => {
                write!(f, "the run goes on with its stored {name} of {stored}")?;
                match default {
                    Some(default) => write!(f, "; a new run would have {default}"),
                    None => Ok(()),
                }
            }
            Self::CatalogChanged => f.write_str(
                "the sandbox's tools have changed since this run began; the remaining attempts see the new ones",
            ),
            Self::CatalogMayHaveChanged => f.write_str(
                "the tools have changed since this run began; the remaining attempts see the sandbox's present ones. \
                 If the run began with --catalog or --allow-tool, which its log does not record, stop and give them again",
            ),
            Self::AppToolsHidden => f.write_str(
                "the run began with tools that are meant only for an app; the remaining attempts do not see them",
            ),
            Self::GuidanceChanged => f.write_str(
                "the remaining attempts get other instructions or resources from the server than the earlier ones did",
            ),
            Self::FewerSecrets => f.write_str(
                "fewer values are secret than when this run began; attempts that read redacted text are made again",
            ),
            Self::Renamed { stored, now } => write!(f, "{stored} is now called {now}; this run keeps the old id"),
        }
    }
}

/// The run that the caller asks for, as it would start afresh.
pub(super) struct Request<'a> {
    /// With today's defaults in place of what was not given.
    pub settings: Settings,
    pub choices: Choices,
    pub trials_given: bool,
    /// All of the server's tools.
    pub catalog: &'a [Tool],
}

/// What a run goes by.
#[derive(Debug)]
pub(super) struct Agreed {
    pub settings: Settings,
    pub choices: Choices,
    pub notes: Vec<Note>,
}

impl Request<'_> {
    pub fn start(self) -> Agreed {
        Agreed {
            settings: self.settings,
            choices: self.choices,
            notes: Vec::new(),
        }
    }

    /// The stored run's settings, unless the request contradicts them.
    pub fn resume(self, earlier: &Run) -> Result<Agreed, RunError> {
        let stored = &earlier.settings;
        let mut now = self.settings.clone();
        let mut notes = Vec::new();

        if !self.trials_given {
            notes.extend(note_stored("trials", stored.trials, Some(now.trials)));
            now.trials = stored.trials;
        }
        if !self.choices.max_turns_given {
            notes.extend(note_stored(
                "max_turns",
                stored.max_turns,
                Some(now.max_turns),
            ));
            now.max_turns = stored.max_turns;
        }
        if let (None, Some(limit)) = (now.max_tokens, stored.max_tokens) {
            notes.extend(note_stored("max_tokens", limit, None));
            now.max_tokens = Some(limit);
        }
        if now.tools_digest != stored.tools_digest
            && let Some(note) = self.excuse_other_tools(earlier)
        {
            notes.push(note);
            now.tools_digest = stored.tools_digest.clone();
            now.tools_offered = stored.tools_offered;
        }

        let changes = differences(stored, &now);
        if !changes.is_empty() {
            return Err(RunError::Changed(changes));
        }
        let stored_choices = earlier.choices.clone().unwrap_or_default();
        if self.choices.guidance != stored_choices.guidance {
            notes.push(Note::GuidanceChanged);
        }
        if self.choices.secrets < stored_choices.secrets
            && earlier.attempts.iter().any(Attempt::saw_redaction)
        {
            notes.push(Note::FewerSecrets);
        }
        let max_turns_given = match &earlier.choices {
            Some(choices) => choices.max_turns_given,
            // Any limit but the default of the time must have been given. It matters only to scenarios.
            None => self.choices.max_turns_given || stored.max_turns != FIRST_SCENARIO_TURNS,
        };
        Ok(Agreed {
            settings: now,
            choices: Choices {
                max_turns_given,
                ..self.choices
            },
            notes,
        })
    }

    /// A note if the change in the tools is ours, or may be. `None` if it is the user's.
    fn excuse_other_tools(&self, earlier: &Run) -> Option<Note> {
        if self.digest_with_app_tools() == earlier.settings.tools_digest {
            return Some(Note::AppToolsHidden);
        }
        if !self.choices.built_in_catalog || earlier.settings.server != self.settings.server {
            return None;
        }
        match &earlier.choices {
            Some(stored)
                if stored.built_in_catalog && stored.policy.is_same_as(&self.choices.policy) =>
            {
                Some(Note::CatalogChanged)
            }
            Some(_) => None,
            None if self.offers_only_reading()
                != (earlier.settings.tools_offered == FIRST_READ_ONLY_TOOLS) =>
            {
                None
            }
            None => Some(Note::CatalogMayHaveChanged),
        }
    }

    /// The digest that 0.1.0 stored, which did not read whom a tool is meant for.
    fn digest_with_app_tools(&self) -> String {
        let mut tools = self.catalog.to_vec();
        for tool in &mut tools {
            tool.meta = None;
        }
        digest(&Toolbox::new(&tools, &self.choices.policy).offered)
    }

    /// Whether the flags ask for no more than the read-only tools.
    fn offers_only_reading(&self) -> bool {
        Toolbox::new(self.catalog, &Policy::default()).offered.len() == self.settings.tools_offered
    }
}

fn note_stored(name: &'static str, stored: u32, default: Option<u32>) -> Option<Note> {
    (Some(stored) != default).then_some(Note::StoredSetting {
        name,
        stored,
        default,
    })
}

/// A phrase for each setting that differs. Going through JSON means that no new setting can be forgotten.
fn differences(stored: &Settings, now: &Settings) -> Vec<String> {
    let Value::Object(stored) = json!(stored) else {
        unreachable!("settings are a struct");
    };
    let now = json!(now);
    let mut changes = Vec::new();
    for (name, was) in &stored {
        if now[name] == *was {
            continue;
        }
        changes.push(match name.strip_suffix("_digest") {
            Some(what) => format!("the {what} have changed"),
            None => format!("{name} was {was}, and is now {}", now[name]),
        });
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn catalog() -> Vec<Tool> {
        let tools = json!([
            { "name": "read", "inputSchema": {}, "annotations": { "readOnlyHint": true } },
            { "name": "write", "inputSchema": {} },
        ]);
        serde_json::from_value(tools).unwrap()
    }

    /// On the sandbox, with nothing given.
    fn request(catalog: &[Tool], policy: Policy) -> Request<'_> {
        Request {
            settings: Settings {
                trials: 1,
                max_turns: 10,
                tools_offered: Toolbox::new(catalog, &policy).offered.len(),
                tools_digest: digest(&Toolbox::new(catalog, &policy).offered),
                ..Settings::default()
            },
            choices: Choices {
                max_turns_given: false,
                built_in_catalog: true,
                policy,
                ..Choices::default()
            },
            trials_given: false,
            catalog,
        }
    }

    fn stored(request: Request) -> Run {
        Run {
            settings: request.settings,
            choices: Some(request.choices),
            tasks: Vec::new(),
            attempts: Vec::new(),
        }
    }

    fn writing() -> Policy {
        Policy {
            allow_writes: true,
            ..Policy::default()
        }
    }

    #[test]
    fn what_is_not_given_comes_from_the_log_and_what_is_must_agree() {
        let mut earlier = stored(request(&[], Policy::default()));
        earlier.settings.trials = 3;
        earlier.settings.max_tokens = Some(99);
        let agreed = request(&[], Policy::default()).resume(&earlier).unwrap();
        assert_eq!(agreed.settings, earlier.settings);
        assert_eq!(agreed.notes.len(), 2);

        let insisting = Request {
            trials_given: true,
            ..request(&[], Policy::default())
        };
        let refusal = insisting.resume(&earlier).unwrap_err().to_string();
        assert!(refusal.contains("trials was 3, and is now 1"), "{refusal}");
    }

    #[test]
    fn an_old_default_does_not_override_a_scenarios_own_limit() {
        let mut earlier = stored(request(&[], Policy::default()));
        earlier.settings.max_turns = 7;
        let agreed = request(&[], Policy::default()).resume(&earlier).unwrap();
        assert_eq!(agreed.settings.max_turns, 7);
        assert!(!agreed.choices.max_turns_given);

        // In a log without choices, 7 was never the default.
        earlier.choices = None;
        let agreed = request(&[], Policy::default()).resume(&earlier).unwrap();
        assert!(agreed.choices.max_turns_given);
    }

    #[test]
    fn only_a_change_in_our_own_catalog_is_excused() {
        let catalog = catalog();
        let earlier = stored(request(&[], Policy::default()));
        let agreed = request(&catalog, Policy::default())
            .resume(&earlier)
            .unwrap();
        assert_eq!(agreed.notes, [Note::CatalogChanged]);
        assert!(request(&catalog, writing()).resume(&earlier).is_err());

        let mut users_catalog = request(&catalog, Policy::default());
        users_catalog.choices.built_in_catalog = false;
        assert!(users_catalog.resume(&earlier).is_err());

        let mut began_with_users_catalog = earlier;
        began_with_users_catalog
            .choices
            .as_mut()
            .unwrap()
            .built_in_catalog = false;
        assert!(
            request(&catalog, Policy::default())
                .resume(&began_with_users_catalog)
                .is_err()
        );
    }

    #[test]
    fn a_log_without_choices_is_refused_if_other_flags_explain_its_tools() {
        let catalog = catalog();
        let mut earlier = stored(request(&catalog, writing()));
        earlier.choices = None;
        assert!(
            request(&catalog, Policy::default())
                .resume(&earlier)
                .is_err()
        );

        earlier.settings.tools_digest = "of another release".into();
        earlier.settings.tools_offered = FIRST_READ_ONLY_TOOLS;
        assert!(request(&catalog, writing()).resume(&earlier).is_err());
        let agreed = request(&catalog, Policy::default())
            .resume(&earlier)
            .unwrap();
        assert_eq!(agreed.notes, [Note::CatalogMayHaveChanged]);
    }
}
