//! Gives each run a name that tells it from the others.

use std::collections::BTreeMap;

use crate::import::part::{Family, Part};
use crate::import::paths;

pub fn name_all(parts: &mut [Part]) {
    let mut names: Vec<String> = parts.iter().map(own_name).collect();
    for indices in namesakes(&names) {
        let pieces: Vec<Vec<&str>> = indices.iter().map(|&index| parts[index].path.split('/').collect()).collect();
        for (&index, own) in indices.iter().zip(&pieces) {
            let is_telling = |piece: &&&str| !pieces.iter().all(|other| other.contains(piece));
            if let Some(piece) = own.iter().find(is_telling) {
                let is_mere_file_name = names[index] == paths::file_name(&parts[index].path);
                names[index] = if is_mere_file_name { (*piece).into() } else { format!("{} ({piece})", names[index]) };
            }
        }
    }
    for indices in namesakes(&names) {
        indices.into_iter().zip(1..).skip(1).for_each(|(index, number)| names[index] += &format!(" ({number})"));
    }
    for (part, name) in parts.iter_mut().zip(names) {
        if part.run.name() != name {
            part.run.details.set("name", name);
        }
    }
}

fn namesakes(names: &[String]) -> Vec<Vec<usize>> {
    let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    names.iter().enumerate().for_each(|(index, name)| by_name.entry(name).or_default().push(index));
    by_name.into_values().filter(|indices| indices.len() > 1).collect()
}

fn own_name(part: &Part) -> String {
    let details = &part.run.details;
    let given = details.text("name").or_else(|| details.text("id")).or_else(|| part.label.clone());
    // A trainer's files have fixed names, so the folder says more.
    let files = || part.provenance.files.iter().filter(|file| file.format.is_some());
    let is_named_by_user =
        matches!(part.family, Family::Document | Family::Rows | Family::Table) && files().count() == 1;
    let shortest_home = files().map(|file| paths::home(&file.path)).min_by_key(Vec::len).unwrap_or_default();
    let folder = shortest_home.last().map(|(_, name)| *name).or(Some(paths::file_name(paths::base(&part.path))));
    let folder = folder.filter(|name| !is_named_by_user && !name.trim_matches('.').is_empty());
    given.unwrap_or_else(|| folder.unwrap_or(paths::file_name(&part.path)).into())
}
