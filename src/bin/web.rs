//! The viewer's WebAssembly module. The page and the worker each make an instance of it.

// Linking the library is what brings in its exports.
use rollscope as _;

fn main() {}
