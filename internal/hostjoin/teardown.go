package hostjoin

import (
	"context"
	"errors"
	"fmt"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

func stopWorker(ctx context.Context) error {
	if err := removeUnit(ctx, kubeletUnit); err != nil {
		return err
	}
	// Containers outlive containerd, and only it can end them properly.
	if exists(unitDir+"/"+runtimeUnit) && exists(kubeletDir) {
		if err := systemctl(ctx, "start", runtimeUnit); err != nil {
			return err
		}
		if err := removePods(ctx); err != nil {
			return err
		}
	}
	// The kubelet's own limits on the slice are kept here.
	return errors.Join(os.RemoveAll("/run/systemd/system.control/"+podsSlice+".d"), removeUnit(ctx, podsSlice), removeUnit(ctx, runtimeUnit))
}

func removeUnit(ctx context.Context, unit string) error {
	if !exists(unitDir + "/" + unit) {
		return nil
	}
	if err := systemctl(ctx, "disable", "--now", unit); err != nil {
		return err
	}
	return errors.Join(os.Remove(unitDir+"/"+unit), systemctl(ctx, "daemon-reload"))
}

func removePods(ctx context.Context) error {
	connection, err := grpc.NewClient("unix://"+runtimeSocket, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultServiceConfig(retryWhileStarting))
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	runtime := cri.NewRuntimeServiceClient(connection)
	pods, err := runtime.ListPodSandbox(ctx, &cri.ListPodSandboxRequest{})
	if err != nil {
		return fmt.Errorf("asking containerd for its pods: %w", err)
	}
	for _, pod := range pods.GetItems() {
		_, err := runtime.StopPodSandbox(ctx, &cri.StopPodSandboxRequest{PodSandboxId: pod.GetId()})
		if err == nil {
			_, err = runtime.RemovePodSandbox(ctx, &cri.RemovePodSandboxRequest{PodSandboxId: pod.GetId()})
		}
		if err != nil {
			return fmt.Errorf("removing pod %s/%s: %w", pod.GetMetadata().GetNamespace(), pod.GetMetadata().GetName(), err)
		}
	}
	return nil
}

// retryWhileStarting covers the moment in which containerd listens, and still reads its state.
const retryWhileStarting = `{"methodConfig": [{"name": [{}], "retryPolicy": {"maxAttempts": 5, "initialBackoff": "1s",
	"maxBackoff": "8s", "backoffMultiplier": 2, "retryableStatusCodes": ["UNKNOWN", "UNAVAILABLE"]}}]}`
