//! Routes a file on every core, and says where each order would go: `cargo run --example embed`.

use xsluice::{Input, Router};

fn main() -> xsluice::Result<()> {
    let router = Router::builder()
        .records("//Order")
        .field("id", "@id")
        .field("total", "Total")
        .route("review", "total > 20000")
        .otherwise("accept")
        .build()?;
    let report = router.job([Input::file("corpus/orders.xml")]).for_each(|order| {
        let destinations: Vec<_> = order.destinations().collect();
        println!("order {:?}, bytes {:?}: {destinations:?}", order.get("id"), order.body().range());
        Ok(())
    })?;
    println!("{report}");
    Ok(())
}
