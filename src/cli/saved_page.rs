//! Writes one HTML file that holds the viewer and some runs. `js/saved-page.js` reads it back.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::site::Site;
use super::terminal::Output;

const HEAD: &str = include_str!("../../js/saved-page.html");
/// One string for a whole run could be too long for a browser.
const PIECE_BYTES: usize = 3 << 20;
const ASSETS: [(&str, &str); 4] = [
    ("wasm", "rollscope.wasm"),
    ("parquet", "rollscope-parquet.wasm"),
    ("markdown", "rollscope-markdown.wasm"),
    ("worker", "rollscope-worker.js"),
];

/// `write_run` gives the document of the run at a position.
pub fn write(
    site: &Site,
    run_count: usize,
    output: &mut Output,
    mut write_run: impl FnMut(usize, &mut dyn FnMut(&[u8])) -> Result<(), String>,
) -> Result<(), String> {
    let file = |path: &str| site.file(path).ok_or_else(|| format!("The viewer in this program has no {path}."));
    output.write(HEAD.as_bytes());
    for (name, path) in ASSETS {
        hold(name, output, |write| file(path).map(write))?;
    }
    hold("state", output, |_| Ok(()))?;
    for position in 0..run_count {
        let name = if run_count > 1 { format!("run-{}", position + 1) } else { "run".into() };
        hold(&name, output, |write| write_run(position, write))?;
    }
    for part in [b"<script id=\"offline\">", file("rollscope-offline.js")?, b"</script>\n"] {
        output.write(part);
    }
    Ok(())
}

/// Puts what `fill` writes into the page under a name, gzipped and in base64.
fn hold(
    name: &str,
    output: &mut Output,
    fill: impl FnOnce(&mut dyn FnMut(&[u8])) -> Result<(), String>,
) -> Result<(), String> {
    let mut write_piece = |packed: &[u8]| {
        let text = STANDARD.encode(packed);
        output.write(format!("<script type=\"text/plain\" data-name=\"{name}\">{text}</script>\n").as_bytes());
    };
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    let mut outcome = Ok(());
    fill(&mut |bytes| {
        if let Err(error) = encoder.write_all(bytes) {
            outcome = Err(error);
        }
        if encoder.get_ref().len() >= PIECE_BYTES {
            write_piece(&std::mem::take(encoder.get_mut()));
        }
    })?;
    let rest = outcome.and_then(|()| encoder.finish()).map_err(|error| format!("Cannot compress {name}: {error}."))?;
    write_piece(&rest);
    Ok(())
}
