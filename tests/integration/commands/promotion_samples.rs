//! Schemas from public BizTalk projects. The values are what lxml gives for the same XPaths.

use super::samples::section;
use super::sandbox::{Outcome, Sandbox};

/// Extracts the inputs, in the order of their names, by the schemas in the case's folder.
fn extract(case: &str) -> Outcome {
    let (dir, (kind, name)) = (Sandbox::new(), case.split_once('/').unwrap());
    let folder = section(kind).join(name);
    let files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let mut inputs: Vec<_> = files.filter(|path| path.extension().unwrap() == "xml").collect();
    // That one is a binding file.
    inputs.retain(|path| !path.ends_with("BTS2013CertGuide-Ch02-Envelope.xml"));
    inputs.sort();
    if inputs.is_empty() {
        dir.write("in.xml", "<Unknown/>");
        inputs.push(dir.path("in.xml"));
    }
    let mut command = dir.command("extract --format csv --reject bad --schema");
    command.arg(folder).args(inputs).output().unwrap().into()
}

/// Each line is given without its first cell, which is the message type.
#[track_caller]
fn assert_table(case: &str, message_type: &str, header: &str, rows: &[&str]) {
    let rows: String = rows.iter().map(|row| format!("{message_type}{row}\n")).collect();
    extract(case).exits(0).prints(&format!("BTS.MessageType{header}\n{rows}"));
}

const CAR: &str = "http://Chapter05_Example01.Schemas.SimplifiedCar#Car";
const CAR_FIELDS: &str = ",FuelTankCapacity,FuelConsumption,OperationalRange";

#[test]
#[ignore = "needs XSLUICE_SAMPLES"]
fn documents_give_their_promotions() {
    let cases: [(_, _, _, &[_]); 10] = [
        (
            "bam-message",
            "urn:DeploymentFramework.Samples.Bam.Services.Schema1#Schema1",
            ",Data1",
            &[",Data1_0"; 2],
        ),
        ("car-range", CAR, CAR_FIELDS, &[",60,0.7,\"\n  \"", ",60,0,\"\n  \""]),
        (
            "content-type",
            "http://SettingContentTypeServiceBus.SchemaIn#In",
            ",ContentType",
            &[",text/plain"],
        ),
        (
            "person-fields",
            "http://AccessingAndChangeMessageValuesInOrchestration.Schema1#Person",
            ",FirstName,LastName",
            &[",Sandro,Pereira", ",FirstName_0,Pereira", ",FirstName_0,LastName_0"],
        ),
        (
            "provisioning-request",
            "http://SandroPereira.MappingToNameValueRecord.Request#Request",
            ",Body.Password",
            &[","; 2],
        ),
        (
            "recall",
            "http://Example01_Deployment.HWLCRecall#HWLCRecall",
            ",RecallID",
            &[",PartID_0"],
        ),
        (
            "s3",
            "http://BizTalkSample.Schemas.BizTalkSampleS3#BizTalkSampleS3",
            ",SomeElement",
            &[",SomeElement_0"],
        ),
        (
            "sales-order",
            "http://Chapter04_Example01.Orchestrations.SalesOrder#SO",
            ",Header.IssuedBy,OrderNo",
            &[",MaMo01,123"; 2],
        ),
        (
            "stock-quote",
            "http://StockQuoteService.StockQuote#StockQuote",
            ",Symbol,LastPrice",
            &[",MSFT,29.29"],
        ),
        (
            "two-parameters",
            "http://CallExternalOrchestrationMainSolution.InputSchema#InputSchema",
            ",Param1,Param2",
            &[",Sandro,Pereira"],
        ),
    ];
    for (case, message_type, header, rows) in cases {
        assert_table(&format!("promotion/{case}"), message_type, header, rows);
    }
}

#[test]
#[ignore = "needs XSLUICE_SAMPLES"]
fn envelopes_give_their_documents() {
    assert_table("envelopes/cars-with-fields", CAR, CAR_FIELDS, &[",60,0.7,86", ",70,ERROR,88"]);
    for (case, message_type) in [
        ("any-body", "urn:schemas.stateless.be:biztalk:batch:2012:12#ReleaseBatch"),
        ("manufacturing-report", "http://Chapter02_Example03.Schemas.SimplifiedCar#Car"),
        ("recalls", "http://dev.local/recall#Recall"),
    ] {
        assert_table(&format!("envelopes/{case}"), message_type, "", &[""; 2]);
    }
}

#[test]
#[ignore = "needs XSLUICE_SAMPLES"]
fn schemas_without_an_input_give_their_columns() {
    for (case, header) in [
        ("car-colour", "Color"),
        ("eai-request", "GrandTotal,Category"),
        ("system-properties", "SubmissionDate"),
    ] {
        let outcome = extract(&format!("promotion/schema-only-{case}"));
        outcome.exits(3).prints(&format!("BTS.MessageType,{header}\n"));
    }
}

#[test]
#[ignore = "needs XSLUICE_SAMPLES"]
fn a_missing_property_schema_is_named() {
    extract("promotion/incomplete-purchase-order")
        .exits(2)
        .says("PurchaseOrder.xsd:")
        .says("`http://SendMail.PropertySchema`, with --schema");
}
