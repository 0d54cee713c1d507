//! The model that `run`, `scenarios` and `doctor` talk to.

use url::Url;

use super::{Exit, Failure, environment::Environment};
use crate::{
    http::is_loopback,
    model::{Api, Provider},
    run::Settings,
};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum ApiName {
    /// Anthropic's Messages API
    Anthropic,
    /// OpenAI's Chat Completions API, or any server like it
    Openai,
}

impl From<ApiName> for Api {
    fn from(name: ApiName) -> Self {
        match name {
            ApiName::Anthropic => Self::Anthropic,
            ApiName::Openai => Self::Openai,
        }
    }
}

#[derive(clap::Args)]
pub(super) struct ModelArgs {
    /// The model [default: MCP_EVALUATION_MODEL, else EVAL_TEST_MODEL]
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// Its API [default: anthropic, unless only OPENAI_ variables are set]
    #[arg(long, value_enum, ignore_case = true)]
    provider: Option<ApiName>,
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

    /// `stored` is a resumed run's, which gives the model and the API if nothing else names them.
    pub fn provider(
        &self,
        stored: Option<&Settings>,
        environment: &Environment,
    ) -> Result<Provider, Failure> {
        let stored_model = stored.map(|settings| settings.model.clone());
        let Some(model) = self.name(environment)?.or(stored_model) else {
            return Err(Failure::new(
                Exit::Usage,
                "no model is named; give --model, or set MCP_EVALUATION_MODEL",
            ));
        };
        let stored_api = stored.and_then(|settings| settings.provider.parse().ok());
        let api = self.provider.map(Api::from).or(stored_api);
        self.provider_of(model, api, environment)
    }

    /// Any model, by default with the API of `--provider`.
    pub fn provider_of(
        &self,
        model: String,
        api: Option<Api>,
        environment: &Environment,
    ) -> Result<Provider, Failure> {
        let api = api
            .or(self.provider.map(Api::from))
            .unwrap_or_else(|| default_api(environment));
        let [key_name, base_name] = variables(api);
        let default_base = match api {
            Api::Anthropic => "https://api.anthropic.com",
            Api::Openai => "https://api.openai.com/v1",
        };
        let base = environment.setting(&base_name)?;
        let base = web_address(base.as_deref().unwrap_or(default_base))
            .map_err(|cause| unusable(&base_name, cause))?;
        let key = environment.key_for(&key_name, &base_name, &base)?;
        // A model on this machine needs no key.
        if key.is_none() && !is_loopback(&base) {
            return Err(Failure::new(
                Exit::Usage,
                format!(
                    "{key_name} is not set; export it or put it in .env, or choose the other API with --provider"
                ),
            ));
        }
        Provider::new(api, &base, key, model, self.max_tokens)
            .map_err(|cause| unusable(&base_name, cause))
    }
}

/// The names of the variables with an API's key and its address.
fn variables(api: Api) -> [String; 2] {
    let prefix = api.to_string().to_uppercase();
    [format!("{prefix}_API_KEY"), format!("{prefix}_BASE_URL")]
}

fn default_api(environment: &Environment) -> Api {
    if is_configured(Api::Openai, environment) && !is_configured(Api::Anthropic, environment) {
        Api::Openai
    } else {
        Api::Anthropic
    }
}

fn is_configured(api: Api, environment: &Environment) -> bool {
    variables(api).iter().any(|name| environment.is_set(name))
}

fn unusable(variable: &str, cause: impl std::fmt::Display) -> Failure {
    Failure::new(Exit::Usage, format!("{variable} cannot be used: {cause}"))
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
