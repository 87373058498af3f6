//! Durable publish and subscribe.
