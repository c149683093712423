// Package features runs situ's networks over windows of video, and answers questions about their pixels.
package features

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"situ/features/detr"
	"situ/features/hub"
	"situ/features/minilm"
	"situ/features/pose"
	"situ/features/xclip"
	"situ/internal/nn"
)

// Models holds the networks of the main job. It is safe for concurrent use.
type Models struct {
	Phrases *Phrasebook
	Text    *minilm.Model
	// Shortcuts spares work where the picture changes little. Set it before the first use.
	Shortcuts bool

	video    *xclip.Video
	detector *detr.Detector
	pose     *pose.Estimator
	warming  sync.WaitGroup
	// ahead is the room for the decoded frames of all sources.
	ahead *semaphore.Weighted
}

// Load fetches the networks, which compile while the first source opens. cacheDir keeps the embeddings of phrases between runs.
func Load(ctx context.Context, e nn.Executor, models hub.Cache, cacheDir string) (*Models, error) {
	phrases, err := LoadPhrasebook(ctx, e, models, cacheDir)
	if err != nil {
		return nil, err
	}
	objects, _, err := models.Open(ctx, hub.DETR)
	if err != nil {
		return nil, err
	}
	m := &Models{
		detector: detr.New(frugal(e), objects),
		Phrases:  phrases,
		ahead:    semaphore.NewWeighted(aheadBytes),
	}
	if m.Text, err = minilm.Load(ctx, e, models); err != nil {
		return nil, err
	}
	if m.video, err = xclip.NewVideo(background{e}, phrases.weights); err != nil {
		return nil, err
	}
	if m.pose, err = pose.New(background{e}); err != nil {
		return nil, err
	}
	m.warming.Go(func() { _, _ = m.Text.Embed("") }) // A failure comes again to the first who needs it.
	return m, nil
}

// Prepare returns once each network is compiled, in its commonest size, or has failed to.
func (m *Models) Prepare() error {
	detectorErr := m.detector.Prepare()
	_, textErr := m.Text.Embed("")
	_, poseErr := m.pose.Estimate(nil)
	return cmp.Or(detectorErr, textErr, poseErr, m.video.Prepare())
}

// Names maps each job to the model that does it, as records show them.
func Names() map[string]string {
	names := map[string]string{"pose": pose.Name}
	for _, m := range hub.All {
		names[m.Job] = m.String()
	}
	return names
}

// Close frees the networks.
func (m *Models) Close() {
	m.warming.Wait()
	m.video.Close()
	m.detector.Close()
	m.pose.Close()
	m.Text.Close()
	m.Phrases.Close()
}
