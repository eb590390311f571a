//! From the bytes of a request to its object.

use crdplane_cluster::Call;
use crdplane_object::{ApiError, Value};
use crdplane_resource::Undecodable;

use crate::http::media::Encoding;

/// The object that a create or update carries, pruned and defaulted.
pub fn object(call: &Call<'_>, encoding: Encoding, body: &[u8]) -> Result<Value, ApiError> {
    let resource = call.body_resource();
    let refuse = |error: Undecodable| error.to_api_error(resource, body);
    let parsed = encoding.parse(body, call.field_validation, call.cluster.release());
    let (mut object, faults) = parsed.map_err(Undecodable::unrecognized).map_err(refuse)?;
    call.decode(&mut object, (encoding == Encoding::Json).then_some(body), faults).map_err(refuse)?;
    resource.check_api_version(&object)?;
    Ok(object)
}
