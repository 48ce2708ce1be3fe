//! A run as a folder of compressed pieces, for a static host.
