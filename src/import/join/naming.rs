//! Gives each run a name that tells it from the others.

use std::collections::BTreeMap;

use crate::import::part::Part;
use crate::import::paths;
use crate::import::trainer::FileKind;

pub fn name_all(parts: &mut [Part]) {
    let mut names: Vec<String> = parts.iter().map(own_name).collect();
    for namesakes in positions_by_shared_name(&names) {
        let paths: Vec<Vec<&str>> = namesakes.iter().map(|&index| parts[index].path.split('/').collect()).collect();
        let mut in_every_path = paths[0].clone();
        in_every_path.retain(|piece| paths.iter().all(|path| path.contains(piece)));
        for (&index, path) in namesakes.iter().zip(&paths) {
            let Some(piece) = path.iter().find(|piece| !in_every_path.contains(piece)) else { continue };
            let is_only_file_name = names[index] == paths::file_name(&parts[index].path);
            names[index] = if is_only_file_name { piece.to_string() } else { format!("{} ({piece})", names[index]) };
        }
    }
    for namesakes in positions_by_shared_name(&names) {
        for (index, number) in namesakes.into_iter().zip(1..).skip(1) {
            names[index] += &format!(" ({number})");
        }
    }
    for (part, name) in parts.iter_mut().zip(names) {
        if part.run.name() != name {
            part.run.details.set("name", name);
        }
    }
}

/// The positions of each name that occurs more than once.
fn positions_by_shared_name(names: &[String]) -> Vec<Vec<usize>> {
    let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, name) in names.iter().enumerate() {
        by_name.entry(name).or_default().push(index);
    }
    by_name.into_values().filter(|positions| positions.len() > 1).collect()
}

fn own_name(part: &Part) -> String {
    let details = &part.run.details;
    if let Some(given) = details.text("name").or_else(|| details.text("id")).or_else(|| part.label.clone()) {
        return given;
    }
    let files: Vec<_> = part.provenance.files.iter().filter(|file| file.format.is_some()).collect();
    let is_named_by_user = matches!(part.kind(), FileKind::WholeRun | FileKind::Rows | FileKind::Table);
    if is_named_by_user && files.len() == 1 {
        return paths::file_name(&part.path).into();
    }
    // A trainer's files have fixed names, so the folder says more.
    let all_paths = [part.place()].into_iter().chain(files.iter().map(|file| file.path.as_str()));
    let outermost = all_paths.map(paths::run_folders).min_by_key(Vec::len).unwrap_or_default();
    let folder = outermost.last().map_or(paths::file_name(paths::base_folder(part.place())), |folder| folder.name);
    if folder.trim_matches('.').is_empty() { paths::file_name(&part.path) } else { folder }.into()
}
