//! Compressed streams and zip archives, known by their content.
