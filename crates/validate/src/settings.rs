//! `.crdplane.yaml`, which keeps a repository's choices.

use std::fs;
use std::path::{Path, PathBuf};

use crdplane_object::{Value, yaml};
use crdplane_re2::Regex;
use crdplane_repository::Values;

use crate::download::is_url;
use crate::hints::closest;
use crate::validation::{Error, Options};

const FILE: &str = ".crdplane.yaml";
const KEYS: [&str; 8] =
    ["crds", "schemaLocations", "ignoreMissingSchemas", "skip", "reject", "ignoreFilenamePatterns", "values", "fetch"];

impl Options {
    /// Adds the settings of the nearest file at or above `start`, up to the top of its git repository.
    /// What the options hold already has the last word.
    pub fn add_settings_near(&mut self, start: &Path) -> Result<(), Error> {
        let Ok(start) = Path::new(if start == "-" { Path::new(".") } else { start }).canonicalize() else {
            return Ok(());
        };
        let is_last = |folder: &&Path| folder.join(FILE).is_file() || folder.join(".git").exists();
        let Some(folder) = start.ancestors().find(is_last).filter(|it| it.join(FILE).is_file()) else { return Ok(()) };
        let read = || {
            let bytes = fs::read(folder.join(FILE)).map_err(|error| error.to_string())?;
            let (settings, twice) = yaml::parse_noting_duplicates(&bytes).map_err(|error| error.to_string())?;
            yaml::strict_error(&twice).map_or(Ok(settings), Err)
        };
        let outcome = read().and_then(|settings| self.add_settings(&settings, folder));
        outcome.map_err(|problem| Error::Settings(format!("{}: {problem}", folder.join(FILE).display())))
    }

    fn add_settings(&mut self, settings: &Value, folder: &Path) -> Result<(), String> {
        if settings.as_map().is_none() && !settings.is_null() {
            return Err("the settings must be a mapping".to_owned());
        }
        let place =
            |text: String| if is_url(&text) || text == "default" { PathBuf::from(text) } else { folder.join(text) };
        for (key, value) in settings.entries() {
            let flag = || value.as_bool().ok_or_else(|| format!("{key} must be true or false"));
            match key {
                "crds" => drop(self.crds.splice(..0, strings(key, value)?.into_iter().map(place))),
                "schemaLocations" => {
                    self.schema_locations
                        .extend(strings(key, value)?.into_iter().map(|it| place(it).display().to_string()));
                }
                "ignoreMissingSchemas" => self.ignore_missing_schemas |= flag()?,
                "fetch" => self.reading.may_fetch |= flag()?,
                "skip" => self.skip.extend(strings(key, value)?),
                "reject" => self.reject.extend(strings(key, value)?),
                "ignoreFilenamePatterns" => {
                    for pattern in strings(key, value)? {
                        self.reading.ignored.push(Regex::new(&pattern).map_err(|error| format!("{key}: {error}"))?);
                    }
                }
                "values" => {
                    for (chart, files) in
                        value.as_map().ok_or("values must map each chart's folder to its files")?.iter()
                    {
                        let values = |file| Values { chart: Some(folder.join(chart)), file: folder.join(file) };
                        self.reading.values.splice(..0, strings(chart, files)?.into_iter().map(values));
                    }
                }
                _ => {
                    let hint = closest(key, KEYS)
                        .map_or_else(|| format!("there are {}", KEYS.join(", ")), |it| format!("did you mean {it}?"));
                    return Err(format!("unknown setting {key:?}: {hint}"));
                }
            }
        }
        Ok(())
    }
}

fn strings(key: &str, value: &Value) -> Result<Vec<String>, String> {
    let texts = value.as_list().and_then(|items| items.iter().map(|item| item.as_str().map(str::to_owned)).collect());
    texts.ok_or_else(|| format!("{key} must be a list of strings"))
}
