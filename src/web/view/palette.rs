//! Gives each setting of a sweep a colour, which it keeps whatever its rank, and as others come and go.

/// The colours of Okabe and Ito, which `style/sweep.css` has. Each further round of them has another dash.
const COLOURS: usize = 7;
const DASHES: usize = 4;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Palette {
    /// The name of the setting in each place.
    places: Vec<Option<String>>,
}

impl Palette {
    /// The CSS classes of each of `names`, which are all the settings that there are now.
    pub fn classes(&mut self, names: &[&str]) -> Vec<String> {
        for place in &mut self.places {
            place.take_if(|name| !names.contains(&name.as_str()));
        }
        let class = |&name: &&str| {
            let own = self.places.iter().position(|place| place.as_deref() == Some(name));
            let at = own.or_else(|| self.places.iter().position(Option::is_none)).unwrap_or(self.places.len());
            self.places.resize(self.places.len().max(at + 1), None);
            self.places[at] = Some(name.into());
            format!("hue{} dash{}", at % COLOURS, at / COLOURS % DASHES)
        };
        names.iter().map(class).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_keeps_its_colour_when_others_come_and_go() {
        let mut palette = Palette::default();
        assert_eq!(palette.classes(&["b", "c"]), ["hue0 dash0", "hue1 dash0"]);
        assert_eq!(palette.classes(&["a", "b", "c"]), ["hue2 dash0", "hue0 dash0", "hue1 dash0"]);
        assert_eq!(palette.classes(&["c", "d"]), ["hue1 dash0", "hue0 dash0"]);
    }

    #[test]
    fn an_eighth_setting_is_dashed() {
        assert_eq!(Palette::default().classes(&["1", "2", "3", "4", "5", "6", "7", "8"])[7], "hue0 dash1");
    }
}
