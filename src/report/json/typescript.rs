//! Generates `js/rollscope-report.d.ts`, and checks that the committed file is current.

use std::collections::BTreeMap;
use std::path::Path;

use ts_rs::{Config, TS, TypeVisitor};

use super::Report;

const HEADER: &str = "// Generated from `src/report/json` by `UPDATE_SCHEMA=1 cargo test --lib schema`.\n";

/// Of a type and of all that it uses, by name.
struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only a type with a name of its own has a file to go to.
        if T::output_path().is_some() && !self.by_name.contains_key(&T::ident(&self.config)) {
            let declaration = format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            self.by_name.insert(T::ident(&self.config), declaration);
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_typescript_schema_of_the_report_is_current() {
    let mut declarations = Declarations { config: Config::new().with_large_int("number"), by_name: BTreeMap::new() };
    declarations.visit::<Report>();
    let current = HEADER.to_string() + &declarations.by_name.into_values().collect::<String>();
    let current: String = current.lines().map(|line| format!("{}\n", line.trim_end())).collect();

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("js/rollscope-report.d.ts");
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(&path, &current).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == current, "Run `UPDATE_SCHEMA=1 cargo test --lib schema`.");
}
