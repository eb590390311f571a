package com.example;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;

/** Reports how many copies of a CronTab run. */
public class CronTabReconciler implements Reconciler<CronTabReconciler.CronTab> {
  /** The part of the spec and of the status that matters here. */
  @JsonIgnoreProperties(ignoreUnknown = true)
  public record Size(int replicas) {}

  /** The custom resource. */
  @Group("stable.example.com")
  @Version("v1")
  public static class CronTab extends CustomResource<Size, Size> implements Namespaced {
    private static final long serialVersionUID = 1;
  }

  @Override
  public UpdateControl<CronTab> reconcile(CronTab cronTab, Context<CronTab> context) {
    CronTab patch = new CronTab();
    patch.getMetadata().setName(cronTab.getMetadata().getName());
    patch.getMetadata().setNamespace(cronTab.getMetadata().getNamespace());
    patch.setStatus(cronTab.getSpec());
    return UpdateControl.patchStatus(patch);
  }
}
