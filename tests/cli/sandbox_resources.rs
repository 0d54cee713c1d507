//! The sandbox's MCP resources.

use serde_json::{Value, json};

use crate::sandbox_client::{BOTH, Client, column, string};

fn read(client: &Client, address: &str) -> Value {
    let reply = client
        .rpc("resources/read", json!({ "uri": address }))
        .json();
    let content = &reply["result"]["contents"][0];
    assert_eq!(content["mimeType"], "application/json", "{reply}");
    serde_json::from_str(&string(&content["text"])).unwrap()
}

#[test]
fn the_schema_is_listed_and_a_resume_is_read_by_its_address() {
    for version in BOTH {
        let writer = Client::new(version);
        let id = writer.resume();
        let client = writer.with_key("sandbox-read");
        assert!(client.initialize()["capabilities"]["resources"].is_object());
        let list = |method| client.rpc(method, json!({})).json()["result"].take();
        assert_eq!(
            column(&list("resources/list")["resources"], "uri"),
            json!(["resume://_meta/schema"])
        );
        assert_eq!(
            column(
                &list("resources/templates/list")["resourceTemplates"],
                "uriTemplate"
            ),
            json!(["resume://{id}"])
        );

        assert_eq!(
            read(&client, "resume://_meta/schema")["properties"]["basics"]["properties"]["email"]["type"],
            "string"
        );
        assert_eq!(
            read(&client, &format!("resume://{id}")),
            client.get(&format!("/resumes/{id}"))["data"]
        );
        let error = client
            .rpc("resources/read", json!({ "uri": "resume://unknown" }))
            .json()["error"]
            .take();
        assert_eq!(
            json!([error["code"], error["data"]["code"]]),
            json!([-32602, "NOT_FOUND"])
        );
    }
}
