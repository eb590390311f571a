//! A CronJob starts a Job at each of its times, and keeps a few that have finished.

use std::time::Duration;

use crdplane_object::formats::parse_go_duration;
use crdplane_object::time::{self, Timestamp};
use crdplane_object::{ApiError, Value, value};
use croner::parser::{CronParser, Seconds, Year};
use jiff1::ZonedDateTime;
use jiff1::tz::TimeZone;

use super::entry::{JOBS, count, holds};
use super::jobs::ending;
use super::subject::{Subject, after};
use crate::events::reference;
use crate::runner::Next;

pub async fn keep_schedule(cron: &Subject<'_>) -> Result<Next, ApiError> {
    let (spec, now) = (cron.spec(), cron.now().as_second());
    let mut jobs = cron.children(JOBS);
    jobs.retain(|job| !job.is_deleting());
    jobs.sort_by(|a, b| a.status()["startTime"].text().cmp(b.status()["startTime"].text()));
    for (outcome, limit) in [("Complete", "successfulJobsHistoryLimit"), ("Failed", "failedJobsHistoryLimit")] {
        let ended: Vec<_> = jobs.iter().filter(|job| holds(job, outcome)).cloned().collect();
        cron.delete(&ended[..ended.len().saturating_sub(count(&spec[limit]))]).await?;
    }
    let active: Vec<_> = jobs.iter().filter(|job| ending(job).is_none()).cloned().collect();
    let successes = jobs.iter().filter_map(|job| job.status()["completionTime"].as_str());
    let mut status = value!({
        "active": active.iter().map(|job| reference(job)).collect::<Value>(),
        "lastSuccessfulTime": successes.chain(cron.status()["lastSuccessfulTime"].as_str()).max(),
    });

    let since = cron.status().get("lastScheduleTime").unwrap_or(&cron.metadata()["creationTimestamp"]);
    let since = time::parse(since.text()).map_or(now, Timestamp::as_second);
    let times = times_around(spec, since, now).filter(|_| !spec["suspend"].is_true());
    let patience = spec["startingDeadlineSeconds"].as_i64().unwrap_or(i64::MAX);
    let due = times.map(|(latest, _)| latest).filter(|latest| *latest > since && now - latest <= patience);
    let is_forbidden = spec["concurrencyPolicy"] == "Forbid" && !active.is_empty();
    if let Some(due) = due.filter(|_| !is_forbidden).and_then(|due| Timestamp::from_second(due).ok()) {
        let job = new_job(cron, due);
        if spec["concurrencyPolicy"] == "Replace" {
            cron.delete(&active.into_iter().filter(|old| old.name() != job.name()).collect::<Vec<_>>()).await?;
        }
        cron.create_child(job).await?;
        status.set("lastScheduleTime", time::format(due));
    }
    cron.report(status).await?;
    Ok(after(times.map(|(_, next)| Duration::from_secs(next.abs_diff(now)))))
}

/// The last of its times up to `now`, and the first after, in seconds.
fn times_around(spec: &Value, since: i64, now: i64) -> Option<(i64, i64)> {
    let schedule = spec["schedule"].text();
    if let Some(interval) = schedule.strip_prefix("@every ") {
        let seconds = (parse_go_duration(interval)? / 1_000_000_000).max(1);
        let latest = now - (now - since).rem_euclid(seconds);
        return Some((latest, latest + seconds));
    }
    let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).sloppy_ranges(true).build();
    let cron = parser.parse(if schedule == "@midnight" { "@daily" } else { schedule }).ok()?;
    let zone = spec["timeZone"].as_str().map_or(Ok(TimeZone::UTC), TimeZone::get).ok()?;
    let now = ZonedDateTime::new(jiff1::Timestamp::from_second(now).ok()?, zone);
    let (latest, next) =
        (cron.find_previous_occurrence(&now, true).ok()?, cron.find_next_occurrence(&now, false).ok()?);
    Some((latest.timestamp().as_second(), next.timestamp().as_second()))
}

fn new_job(cron: &Subject<'_>, due: Timestamp) -> Value {
    let template = &cron.spec()["jobTemplate"];
    let name = format!("{}-{}", cron.name(), due.as_second() / 60);
    let metadata = value!({"name": name, "labels": template.labels(), "annotations": template.annotations()});
    let mut job = value!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": &template["spec"]});
    job.metadata_mut().entry("annotations").set("batch.kubernetes.io/cronjob-scheduled-timestamp", time::format(due));
    cron.own(&mut job);
    job
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_follow_the_schedule_in_its_zone() {
        let around = |spec: Value| times_around(&spec, 10, 86_400 + 100);
        assert_eq!(around(value!({"schedule": "*/5 * * * *"})), Some((86_400, 86_700)));
        assert_eq!(around(value!({"schedule": "@daily", "timeZone": "Asia/Tokyo"})), Some((54_000, 140_400)));
        assert_eq!(around(value!({"schedule": "@every 1h"})), Some((86_410, 90_010)));
        assert_eq!(around(value!({"schedule": "soon"})), None);
    }
}
