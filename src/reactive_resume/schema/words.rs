//! The closed lists of words that code has to tell apart.

#![allow(missing_docs, reason = "each variant is the word that it names")]

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use crate::record::Value;

/// Declares an enum whose variants are written as kebab-case words everywhere.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($variant:ident),+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema, Display, EnumString, IntoStaticStr, VariantNames)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { $($variant),+ }

        impl From<$name> for Value {
            fn from(word: $name) -> Self {
                <&str>::from(word).into()
            }
        }
    };
}

words! {
    /// Where an application stands.
    Stage { Saved, Applied, Screening, Interview, Offer, Closed }
}
words! {
    /// Why an application was closed.
    ClosedReason { NotSelected, Withdrew, AcceptedOther, NoResponse }
}
words! {
    /// The kind of an interview.
    InterviewKind { Screening, Technical, Behavioral, Onsite, Other }
}

impl Stage {
    /// Whether reaching this stage means that the documents have gone out.
    pub fn is_sent(self) -> bool {
        !matches!(self, Self::Saved | Self::Closed)
    }
}
