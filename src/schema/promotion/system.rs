//! BizTalk's own property schemas.

use crate::value::ValueType;

pub(super) struct SystemSchema {
    /// What its properties' names start with, as in `BTS.MessageType`.
    pub prefix: &'static str,
    /// What follows [`BIZTALK`] in its namespace.
    path: &'static str,
    /// Its properties of each type, separated by spaces.
    properties: &'static [(ValueType, &'static str)],
}

const BIZTALK: &str = "http://schemas.microsoft.com/BizTalk/";

const SCHEMAS: [SystemSchema; 5] = [
    SystemSchema {
        prefix: "BTS",
        path: "2003/system-properties",
        properties: &[
            (
                ValueType::Text,
                "MessageType MessageID Operation SchemaStrongName InterchangeID ReceivePortName \
                 ReceivePortID ReceiveLocationName ReceivePipelineID InboundTransportLocation \
                 InboundTransportType SourcePartyID SPID SPName SPGroupID SPTransportID \
                 SPTransportBackupID OutboundTransportLocation OutboundTransportType \
                 CorrelationToken EpmRRCorrelationToken MessageDestination AckType AckID \
                 AckOwnerID AckSendPortID AckSendPortName AckReceivePortID AckReceivePortName \
                 AckInboundTransportLocation AckOutboundTransportLocation AckFailureCode \
                 AckDescription",
            ),
            (
                ValueType::Number,
                "InterchangeSequenceNumber AckFailureCategory RetryCount RetryInterval",
            ),
            (
                ValueType::Boolean,
                "RouteDirectToTP SuspendAsNonResumable SuspendMessageOnRoutingFailure \
                 SuspendMessageOnMappingFailure AckRequired IsRequestResponse \
                 LastInterchangeMessage",
            ),
        ],
    },
    SystemSchema {
        prefix: "ErrorReport",
        path: "2005/error-report",
        properties: &[
            (
                ValueType::Text,
                "ErrorType FailureCode Description MessageType RoutingFailureReportID \
                 ReceivePortName InboundTransportLocation SendPortName OutboundTransportLocation",
            ),
            (ValueType::Number, "FailureCategory"),
            (ValueType::Time, "FailureTime"),
        ],
    },
    SystemSchema {
        prefix: "FILE",
        path: "2003/file-properties",
        properties: &[
            (ValueType::Text, "ReceivedFileName"),
            (ValueType::Number, "CopyMode"),
            (ValueType::Time, "FileCreationTime"),
        ],
    },
    SystemSchema {
        prefix: "HTTP",
        path: "2003/http-properties",
        properties: &[
            (ValueType::Text, "ContentType InboundHttpHeaders UserHttpHeaders"),
            (ValueType::Number, "ResponseStatusCode"),
        ],
    },
    SystemSchema {
        prefix: "XMLNORM",
        path: "2003/xmlnorm-properties",
        properties: &[
            (ValueType::Text, "DocumentSpecName EnvelopeSpecName SourceCharset TargetCharset"),
            (
                ValueType::Boolean,
                "AllowUnrecognizedMessage AddXMLDeclaration PromotePropertiesOnly",
            ),
        ],
    },
];

impl SystemSchema {
    pub fn of(uri: &str) -> Option<&'static Self> {
        SCHEMAS.iter().find(|schema| uri.strip_prefix(BIZTALK) == Some(schema.path))
    }

    pub fn properties(&self) -> impl Iterator<Item = (&'static str, ValueType)> {
        let groups = self.properties.iter();
        groups.flat_map(|(of_type, names)| names.split(' ').map(|name| (name, *of_type)))
    }

    pub fn type_of(&self, local: &str) -> Option<ValueType> {
        self.properties().find(|(name, _)| *name == local).map(|(_, of_type)| of_type)
    }
}

/// The type of the system property that has this name, with its prefix.
pub(crate) fn system_type(name: &str) -> Option<ValueType> {
    let (prefix, local) = name.split_once('.')?;
    SCHEMAS.iter().find(|schema| schema.prefix == prefix)?.type_of(local)
}
