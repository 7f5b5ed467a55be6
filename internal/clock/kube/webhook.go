package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"
)

const (
	reviewLimit = 8 << 20 // the API server takes objects of up to 3 MiB, and an update carries two
	// A warning is not worth much of the pod's wait.
	adviceLimit = time.Second
)

// A Webhook answers the API server's reviews of pods.
type Webhook struct {
	API *API
	Log *slog.Logger
}

// A review is an AdmissionReview of admission.k8s.io/v1.
type review struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Request    *question `json:"request,omitempty"`
	Response   *answer   `json:"response,omitempty"`
}

type question struct {
	UID, Operation    string
	Object, OldObject pod
}

type answer struct {
	UID       string   `json:"uid"`
	Allowed   bool     `json:"allowed"`
	Status    *status  `json:"status,omitempty"`
	PatchType string   `json:"patchType,omitempty"`
	Patch     []byte   `json:"patch,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

// Handler serves POST /admit and GET /healthz.
func (h *Webhook) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("POST /admit", h.serveReview)
	return mux
}

func (h *Webhook) serveReview(w http.ResponseWriter, r *http.Request) {
	var in review
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, reviewLimit)).Decode(&in)
	if errors.As(err, new(*http.MaxBytesError)) {
		http.Error(w, "a review may have at most 8 MiB", http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil || in.Request == nil {
		http.Error(w, "want an AdmissionReview of admission.k8s.io/v1, with a request", http.StatusBadRequest)
		return
	}
	a, err := h.admit(r.Context(), in.Request)
	a.UID, a.Allowed = in.Request.UID, err == nil
	if err != nil {
		a.Status = &status{http.StatusForbidden, err.Error()}
	}
	if a.Patch != nil {
		a.PatchType = "JSONPatch"
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview", Response: &a}) // the caller has gone
}

// admit returns an error to refuse the pod.
func (h *Webhook) admit(ctx context.Context, q *question) (a answer, err error) {
	bound, err := q.Object.bound()
	if err != nil || bound == 0 {
		return a, err
	}
	if q.Operation != "CREATE" {
		if old, _ := q.OldObject.bound(); old != bound { // a bad old value is no bound
			return a, errors.New("a pod's affinity cannot change, so neither can " + BoundKey + "; replace the pod")
		}
		return a, nil
	}
	if name := q.Object.Spec.NodeName; name != "" { // no scheduler will see it
		if err := h.meets(ctx, name, bound); err != nil {
			return a, fmt.Errorf("the pod asks for a clock within %v, which the node %q does not meet: %w", bound, name, err)
		}
		return a, nil
	}
	if a.Patch, err = q.Object.confine(bound); a.Patch == nil {
		return a, err
	}
	ctx, cancel := context.WithTimeout(ctx, adviceLimit)
	defer cancel()
	if p, err := h.API.nodes(ctx, ErrorLabel+"<"+above(bound), 1, ""); err == nil && len(p.Items) == 0 && p.Metadata.Continue == "" {
		a.Warnings = []string{fmt.Sprintf("no node has a clock within %v now, so the pod will wait for one", bound)}
	}
	return a, nil
}

func (h *Webhook) meets(ctx context.Context, name string, bound time.Duration) error {
	n, now, err := h.API.node(ctx, name)
	if err != nil {
		return err
	}
	wrong, err := n.clockError(now)
	if err == nil && wrong > bound {
		return fmt.Errorf("its clock may be wrong by %v", wrong)
	}
	return err
}
