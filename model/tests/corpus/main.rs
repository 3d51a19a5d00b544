//! Holds the file formats to other people's files, and to what EMF makes of them.

mod rows;

use rows::{Counts, Row};

/// Runs a check on each row that EMF loads, and fails with every complaint.
fn each_good_row(check: impl Fn(&Row, Counts) -> Result<(), Box<dyn std::error::Error>>) {
    let rows = rows::all();
    let good: Vec<_> = rows.iter().filter_map(|row| Some((row, row.counts?))).collect();
    let complaint =
        |&(row, counts): &(&Row, Counts)| Some(format!("{}: {}", row.name, check(row, counts).err()?));
    let complaints: Vec<String> = good.iter().filter_map(complaint).collect();
    assert_eq!(good.len(), 108);
    assert!(complaints.is_empty(), "{} rows fail:\n{}", complaints.len(), complaints.join("\n"));
}

#[test]
fn files_load_with_the_counts_of_emf() {
    each_good_row(|row, expected| match Counts::of(&row.load()?) {
        found if found == expected => Ok(()),
        found => Err(format!("{found:?}, not {expected:?}").into()),
    });
}

#[test]
fn files_survive_xmi_and_json() {
    each_good_row(|row, _| {
        let (original, folder) = (row.load()?, tempfile::tempdir()?);
        let mut model = original.clone();
        for name in ["first.xmi", "second.json", "third.xmi"] {
            let path = folder.path().join(name);
            model.save(&path)?;
            model = row.loader().model(row.schema()?, &path)?;
            if let Some(difference) = backchain_model::diff(&original, &model).first() {
                return Err(format!("{name}: {difference}").into());
            }
            if Counts::of(&model) != Counts::of(&original) {
                return Err(format!("{name}: {:?}", Counts::of(&model)).into());
            }
        }
        Ok(())
    });
}
