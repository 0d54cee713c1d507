//! The model that `run`, `scenarios` and `doctor` talk to.

use url::Url;

use super::{Exit, Failure, environment::Environment};
use crate::{
    http::is_loopback,
    model::{Api, Provider},
};

#[derive(clap::Args)]
pub(super) struct ModelArgs {
    /// The model [default: MCP_EVALUATION_MODEL, else EVAL_TEST_MODEL]
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// Its API [default: anthropic, unless only OPENAI_ variables are set]
    #[arg(long, value_enum, ignore_case = true)]
    provider: Option<Api>,
    /// The longest reply, in tokens [default: 4096 for anthropic, the server's own for openai]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
}

impl ModelArgs {
    pub fn name(&self, environment: &Environment) -> Result<Option<String>, Failure> {
        Ok(self
            .model
            .clone()
            .or(environment.setting("MCP_EVALUATION_MODEL")?)
            .or(environment.setting("EVAL_TEST_MODEL")?))
    }

    pub fn provider(&self, environment: &Environment) -> Result<Provider, Failure> {
        let missing = || {
            Failure::new(
                Exit::Usage,
                "no model is named; give --model, or set MCP_EVALUATION_MODEL",
            )
        };
        self.provider_of(
            self.name(environment)?.ok_or_else(missing)?,
            None,
            environment,
        )
    }

    /// Another model, by default at the same provider.
    pub fn provider_of(
        &self,
        model: String,
        api: Option<Api>,
        environment: &Environment,
    ) -> Result<Provider, Failure> {
        let variables = |api: Api| {
            ["API_KEY", "BASE_URL"]
                .map(|suffix| format!("{}_{suffix}", api.to_string().to_uppercase()))
        };
        let is_set = |api| variables(api).iter().any(|name| environment.is_set(name));
        let api =
            api.or(self.provider)
                .unwrap_or(if is_set(Api::Openai) && !is_set(Api::Anthropic) {
                    Api::Openai
                } else {
                    Api::Anthropic
                });
        let [key_name, base_name] = variables(api);
        let unusable =
            |cause: &str| Failure::new(Exit::Usage, format!("{base_name} cannot be used: {cause}"));
        let default = if api == Api::Anthropic {
            "https://api.anthropic.com"
        } else {
            "https://api.openai.com/v1"
        };
        let base = web_address(
            environment
                .setting(&base_name)?
                .as_deref()
                .unwrap_or(default),
        )
        .map_err(|cause| unusable(&cause))?;
        let key = environment.key_for(&key_name, &base_name, &base)?;
        if key.is_none() && !is_loopback(&base) {
            return Err(Failure::new(
                Exit::Usage,
                format!(
                    "{key_name} is not set; export it or put it in .env, or choose the other API with --provider"
                ),
            ));
        }
        Provider::new(api, &base, key, model, self.max_tokens).map_err(|cause| unusable(&cause))
    }
}

/// The error never repeats the text, which may hold a password.
pub(super) fn web_address(text: &str) -> Result<Url, String> {
    match Url::parse(text) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            Err("it holds a user name or password; pass a key in a variable instead".into())
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err("write it in full, starting with http:// or https://".into()),
    }
}
