//! The router's options for what counts as XML.
