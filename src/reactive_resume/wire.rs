//! The server's replies that are not records of the account, as far as we read them.
//! Unknown keys are ignored, because later servers add some.

use serde::Deserialize;

use crate::calendar::Moment;

/// Declares replies that can be read, copied and compared.
macro_rules! replies {
    ($($(#[$attribute:meta])* struct $name:ident $body:tt)+) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Deserialize)]
        #[serde(rename_all = "camelCase")]
        $(#[$attribute])*
        pub(crate) struct $name $body
    )+};
}

replies! {
    struct Health { pub service: String, pub status: String, pub version: Option<String> }
    #[serde(default)]
    struct Fault { pub code: String, pub message: String, pub data: serde_json::Value }
    struct Counts {
        pub resume: usize, pub letter: usize, pub trash: usize,
        /// Without a flattened field, serde would take `[0, 0, 0]` for the counts too.
        #[serde(flatten)] only_from_an_object: (),
    }
    struct Total {
        pub total: usize,
        #[serde(flatten)] only_from_an_object: (),
    }
    struct Letters { pub items: Vec<super::stored::Stored<super::stored::Letter>> }
    /// A row in a list of versions.
    struct Version { pub id: String, pub kind: Option<String>, pub name: Option<String>, pub created_at: Option<Moment> }

    /// What an edit of a letter must know of it.
    #[serde(default)]
    struct LetterState { pub revision: u64, pub recipient: String }
    /// What finding an application and dating its stages must know of it.
    #[serde(default)]
    struct Timeline { pub id: String, pub company: String, pub role: String, pub activity: Vec<Activity> }
    struct NewKey { pub key: String }
    struct Keys { pub api_keys: Vec<ListedKey> }
    struct ListedKey { pub start: Option<String> }
    struct Imported { pub imported: usize }
    struct Updated { pub updated: usize }
    #[serde(default)]
    struct Activity { pub id: String, pub at: Moment, pub stage: String }
}
