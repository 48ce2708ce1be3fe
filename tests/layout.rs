//! The folders of `src` depend on each other in one direction.

use std::path::{Path, PathBuf};

/// A folder may use only those on the lines above its own.
const LAYERS: [&[&str]; 12] = [
    &["base"],
    &["run"],
    &["store"],
    &["import"],
    &["select"],
    &["analysis"],
    &["dataset"],
    &["report"],
    &["export"],
    &["engine"],
    &["web", "cli"],
    &["bin"],
];

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Tests may use any folder, so their files are left out.
fn source_files(path: &Path) -> Vec<PathBuf> {
    if path.file_stem().is_some_and(|name| name == "tests" || name == "fixtures") {
        Vec::new()
    } else if path.is_dir() {
        entries(path).iter().flat_map(|entry| source_files(entry)).collect()
    } else {
        vec![path.into()]
    }
}

/// The first name of each `crate::` path outside comments and the file's own tests. It is empty for
/// `crate::{…}`, which could hide any folder.
fn folders_used(source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let paths = lines.flat_map(|line| line.split("crate::").skip(1));
    paths.map(|path| path.chars().take_while(|letter| letter.is_ascii_lowercase()).collect()).collect()
}

#[test]
fn a_folder_uses_only_those_above_it() {
    let mut faults = Vec::new();
    for (depth, layer) in LAYERS.iter().enumerate() {
        let allowed = LAYERS[..depth].concat();
        for folder in *layer {
            for file in source_files(&source_folder().join(folder)) {
                for used in folders_used(&std::fs::read_to_string(&file).unwrap()) {
                    if used != *folder && !allowed.contains(&used.as_str()) {
                        faults.push(format!("{} uses crate::{used}", file.display()));
                    }
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn every_folder_has_a_layer() {
    for folder in entries(&source_folder()).iter().filter(|path| path.is_dir()) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        assert!(LAYERS.concat().contains(&name), "src/{name} is in no layer");
    }
}
