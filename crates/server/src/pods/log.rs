//! A container's output.

use bytes::Bytes;
use crdplane_controllers::{LogLine, Runtime};
use crdplane_object::time::{self, SignedDuration, Timestamp};
use crdplane_object::{ApiError, Value};
use futures_util::{StreamExt, stream};
use tokio_util::sync::CancellationToken;

use super::rules::Rules;
use crate::http::body::Body;
use crate::http::reply::{self, Reply};
use crate::http::request::Request;

pub fn answer(
    request: &Request<'_>,
    pod: &Value,
    (container, status): (&str, &Value),
    rules: &Rules,
    runtime: Option<&dyn Runtime>,
    stopping: &CancellationToken,
) -> Result<Reply, ApiError> {
    let (query, name) = (&request.query, pod.name());
    let [follow, previous, timestamps] = ["follow", "previous", "timestamps"].map(|it| query.flag(it) == Some(true));
    let (mut lines, later) = match runtime.and_then(|runtime| runtime.log(pod, container, previous)) {
        Some(found) => found,
        None if previous => {
            let message = format!("previous terminated container \"{container}\" in pod \"{name}\" not found");
            return Err(ApiError::bad_request(message));
        }
        None if let Some(why) =
            status["state"]["waiting"]["reason"].as_str().filter(|it| *it != "CrashLoopBackOff") =>
        {
            return Err(ApiError::bad_request(format!(
                "container \"{container}\" in pod \"{name}\" is waiting to start: {why}"
            )));
        }
        None => {
            let (time, text) = (Timestamp::now(), rules.log(pod, container));
            let lines = text.split_inclusive('\n').map(|line| LogLine { time, text: line.as_bytes().into() });
            (lines.collect(), stream::empty().boxed())
        }
    };

    let age = query.integer("sinceSeconds")?.map(SignedDuration::from_secs);
    let since = age.and_then(|age| Timestamp::now().checked_sub(age).ok()).or(time::parse(query.text("sinceTime")));
    lines.retain(|line| since.is_none_or(|since| line.time >= since));
    let bound = |name| query.integer(name).map(|it| it.and_then(|it| usize::try_from(it).ok()).unwrap_or(usize::MAX));
    lines.drain(..lines.len().saturating_sub(bound("tailLines")?));

    let all = stream::iter(lines).chain(later.take(if follow { usize::MAX } else { 0 }));
    let limited = stream::unfold((all, bound("limitBytes")?), move |(mut all, room)| async move {
        let line = if room > 0 { all.next().await? } else { return None };
        let stamp = if timestamps { format!("{:.9} ", line.time) } else { String::new() };
        let mut text = [stamp.as_bytes(), &line.text].concat();
        text.truncate(room);
        let room = room - text.len();
        Some((Bytes::from(text), (all, room)))
    });
    Ok(reply::reply(200, "text/plain", Body::stream(limited.take_until(stopping.clone().cancelled_owned()), None)))
}
