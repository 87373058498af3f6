//! Runs an application from a Rust program, with a component of the program's own.

use std::fs;

use xsluice::Result;
use xsluice::component::{Component, Message, Out};
use xsluice::host::{Application, Host};

/// Promotes the `region` of an order's `country`.
struct Region;

impl Component for Region {
    fn properties(&self) -> Vec<String> {
        vec!["region".to_owned()]
    }

    fn process(&self, message: Message, out: Out<'_>) -> Result<()> {
        let is_in_union = matches!(message.property("country"), Some("AT" | "DE" | "FR"));
        out(message.with_promoted("region", if is_in_union { "EU" } else { "abroad" }))
    }
}

const APPLICATION: &str = r#"
[receive.orders]
from = "in/*.xml"
settle = "0s"
records = "/Batch/Order"
fields = { id = "@id", country = "Country" }
validate = ["region"]

[send.by-region]
filter = "exists region"
to = "out/{region}/{id}.xml"
"#;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name| folder.path().join(name);
    fs::write(path("app.toml"), APPLICATION)?;
    fs::create_dir(path("in"))?;
    fs::write(path("in/monday.xml"), include_str!("orders/samples/monday.xml"))?;

    let loader = Application::loader().component("region", Region);
    let mut host = Host::open(loader.file(path("app.toml"))?)?;
    // A server would call `start`, then `reload` as it likes, and at last `stop`.
    let summary = host.run_once()?;

    println!("{} received, {} delivered", summary.received, summary.delivered);
    println!("{}", fs::read_to_string(path("out/EU/2.xml"))?);
    Ok(())
}

#[test]
fn it_runs() -> Result<()> {
    main()
}
