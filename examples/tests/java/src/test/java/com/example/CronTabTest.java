package com.example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.example.CronTabReconciler.CronTab;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.javaoperatorsdk.operator.Operator;
import java.io.File;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CronTabTest {
  private Process server;
  private KubernetesClient client;
  private Operator operator;

  @BeforeEach
  void start() throws IOException {
    String stay = "echo \"$KUBECONFIG\"; cat";
    server =
        new ProcessBuilder("crdplane", "run", "--apply=../../crontab.yaml", "--", "sh", "-c", stay)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    Config config = Config.fromKubeconfig(new File(server.inputReader().readLine()));
    client = new KubernetesClientBuilder().withConfig(config).build();
    operator = new Operator(settings -> settings.withKubernetesClient(client));
    operator.register(new CronTabReconciler());
    operator.start();
  }

  @AfterEach
  void stop() throws IOException {
    operator.stop();
    server.getOutputStream().close();
  }

  @Test
  void theStatusFollowsTheSpec() {
    var nightly = client.resources(CronTab.class).inNamespace("default").withName("nightly");
    CronTab seen = nightly.waitUntilCondition(it -> it.getStatus() != null, 1, TimeUnit.MINUTES);
    assertEquals(1, seen.getStatus().replicas());
  }
}
