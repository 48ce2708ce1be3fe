//! Very many coloured cells as a few SVG paths, one for each colour. A cell is one unit wide and high.

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mosaic {
    pub view_box: String,
    /// A class, and the outline of all the cells that have it.
    pub paths: Vec<(&'static str, String)>,
}

impl Mosaic {
    /// Each line holds its cells' classes.
    pub fn of(lines: &[Vec<&'static str>]) -> Self {
        let mut paths: Vec<(&'static str, String)> = Vec::new();
        for (y, line) in lines.iter().enumerate() {
            let mut x = 0;
            for alike in line.chunk_by(|a, b| a == b) {
                let (class, width) = (alike[0], alike.len());
                let rectangle = format!("M{x} {y}h{width}v1h-{width}z");
                match paths.iter_mut().find(|(other, _)| *other == class) {
                    Some((_, path)) => path.push_str(&rectangle),
                    None => paths.push((class, rectangle)),
                }
                x += width;
            }
        }
        let columns = lines.iter().map(Vec::len).max().unwrap_or(0);
        Self { view_box: format!("0 0 {columns} {}", lines.len()), paths }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_of_one_colour_are_one_rectangle() {
        let mosaic = Mosaic::of(&[vec!["a", "a", "b"], vec!["b", "a", "a"]]);
        assert_eq!(mosaic.view_box, "0 0 3 2");
        assert_eq!(mosaic.paths, [("a", "M0 0h2v1h-2zM1 1h2v1h-2z".into()), ("b", "M2 0h1v1h-1zM0 1h1v1h-1z".into())]);
    }
}
