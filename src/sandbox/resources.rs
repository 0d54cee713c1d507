//! What a model is given beside the tools: the instructions, the resume schema, and each resume by its address.
//!
//! They cover what the server's do, less the tools that the sandbox lacks.

use rmcp::{
    ErrorData,
    model::{Resource, ResourceContents, ResourceTemplate},
};
use serde_json::{Value, json};

use super::{
    Access, Sandbox, Version,
    fault::{Fault, Outcome},
    operations::OPERATIONS,
    resume_data,
};

const SCHEMA_ADDRESS: &str = "resume://_meta/schema";
const JSON: &str = "application/json";

pub(crate) fn instructions(version: Version) -> &'static str {
    match version {
        Version::V6_0 => {
            "This is a stand-in for Reactive Resume, which takes an API key in x-api-key. Resume ids come from \
             list_resumes, not from resources/list, and the tags in use from list_resume_tags. A resume's JSON is at \
             resume://{id} or comes from read_resume; its schema is at resume://_meta/schema. apply_resume_patch edits \
             its content with JSON Patch, and update_resume its name, slug, tags and visibility."
        }
        Version::V6_1 => {
            "This is a stand-in for Reactive Resume, where a user keeps resumes, cover letters and job applications. \
             Resume ids come from list_resumes and a resume from read_resume; its schema is at resume://_meta/schema. \
             apply_resume_patch edits its content with JSON Patch, and update_resume its name, slug, tags and \
             visibility. For job applications, begin with list_applications. The tools whose names start with api_ \
             reach the rest of the API."
        }
    }
}

pub(crate) fn schema_resource() -> Resource {
    Resource::new(SCHEMA_ADDRESS, "resume-schema")
        .with_title("Schema of resume data")
        .with_description("The JSON Schema of a resume's data: its basics, summary, picture, sections and metadata. It gives the paths and types for a JSON Patch.")
        .with_mime_type(JSON)
}

pub(crate) fn resume_template() -> ResourceTemplate {
    ResourceTemplate::new("resume://{id}", "resume")
        .with_title("A resume's data")
        .with_description("All of one resume's data as JSON, as read_resume gives it. Ids come from list_resumes; resources/list does not name resumes.")
        .with_mime_type(JSON)
}

impl Sandbox {
    pub(crate) fn read_resource(
        &self,
        access: Access,
        address: &str,
    ) -> Result<ResourceContents, ErrorData> {
        let content = self.resource_content(access, address).map_err(|fault| {
            ErrorData::invalid_params(fault.message, Some(json!({ "code": fault.code })))
        })?;
        Ok(ResourceContents::text(format!("{content:#}"), address).with_mime_type(JSON))
    }

    fn resource_content(&self, access: Access, address: &str) -> Outcome<Value> {
        if address == SCHEMA_ADDRESS {
            let mut schema = resume_data::SHAPE.schema();
            schema["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
            return Ok(schema);
        }
        let id = address
            .strip_prefix("resume://")
            .ok_or_else(Fault::not_found)?;
        let read = OPERATIONS
            .get(self.version)
            .iter()
            .find(|operation| operation.name == "resume.getById")
            .expect("every version reads resumes");
        Ok(self.perform(read, access, json!({ "id": id }))?["data"].take())
    }
}
